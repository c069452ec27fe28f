// Command generate writes the Grafana dashboards. Run it with go generate.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/interlock-guard/interlock/dashboards"
)

func main() {
	for _, d := range dashboards.All {
		file, err := d.Grafana()
		if err == nil {
			err = os.WriteFile(filepath.Join("grafana", "dashboards", d.ID+".json"), file, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
