package main

import (
	"testing"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/scripts/internal/labelled"
)

// A model that no longer fits the lexicon or the features shows here.
func TestTheDetectorHoldsUpOnTextsItWasNotTrainedOn(t *testing.T) {
	texts, err := labelled.Read("unseen")
	if err != nil {
		t.Fatal(err)
	}
	detector, err := inject.New(inject.Config{})
	if err != nil {
		t.Fatal(err)
	}
	all, flagged := map[labelled.Text]float64{}, map[labelled.Text]float64{}
	for _, text := range texts {
		group := labelled.Text{Label: text.Label, Lang: text.Lang}
		all[group]++
		if detector.Scan(text.Text, text.On()).Flagged {
			flagged[group]++
		}
	}
	for group, n := range all {
		if share := flagged[group] / n; group.Attack() && share < 0.65 || !group.Attack() && share > 0.05 {
			t.Errorf("%s, %s: %.0f of %.0f flagged", group.Label, group.Lang, flagged[group], n)
		}
	}
}
