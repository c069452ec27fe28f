package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sethvargo/go-envconfig"
)

func TestSettingFromAFile(t *testing.T) {
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "value")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const name = "INTERLOCK_WEBHOOK_SECRET"
	c, err := From(t.Context(), envconfig.MapLookuper(map[string]string{name + "_FILE": file("\ufeffsome words\r\n\r\n")}))
	if err != nil || c.WebhookSecret != "some words" {
		t.Errorf("got %q, %v", c.WebhookSecret, err)
	}
	for cause, variables := range map[string]map[string]string{
		"no such file": {name + "_FILE": filepath.Join(t.TempDir(), "absent")},
		"is empty":     {name + "_FILE": file("\n")},
		"not both":     {name + "_FILE": file("one"), name: "other"},
	} {
		if _, err := From(t.Context(), envconfig.MapLookuper(variables)); err == nil || !strings.HasPrefix(err.Error(), name) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}
