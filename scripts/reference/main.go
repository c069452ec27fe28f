// Command reference writes the references that follow from the code:
// schemas/openapi.json and docs/api.md. Run it in the repository's root.
package main

import (
	"log"
	"os"
)

// files returns each file's text, by its path.
func files() (map[string][]byte, error) {
	description, err := openAPI()
	return map[string][]byte{"schemas/openapi.json": description, "docs/api.md": routesPage()}, err
}

func main() {
	texts, err := files()
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range texts {
		if err := os.WriteFile(path, text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
