// Command reference writes the references that follow from the code:
// schemas/openapi.json and docs/api.md. Run it in the repository's root.
package main

import (
	"log"
	"os"
)

// files makes each file's text, by its path.
var files = map[string]func() ([]byte, error){
	"schemas/openapi.json": openAPI,
	"docs/api.md":          routesPage,
}

func main() {
	for path, generate := range files {
		text, err := generate()
		if err == nil {
			err = os.WriteFile(path, text, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}
