// Docgen fills the option tables in docs/ from the comments on Config fields, and writes .web-docs/,
// which is what HashiCorp's integrations site shows. Run it from the top of the checkout.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

const module = "github.com/packerpluginsalt/packer-plugin-salt"

func main() {
	log.SetFlags(0)
	if err := errors.Join(fillPages(), writeWebDocs()); err != nil {
		log.Fatal(err)
	}
}

func fillPages() error {
	pages, err := filepath.Glob("docs/*.md")
	errs := []error{err}
	for _, page := range pages {
		if err := fillPage(page); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", page, err))
		}
	}
	return errors.Join(errs...)
}

func fillPage(page string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	filled, err := fillTables(os.DirFS("."), string(text))
	if err != nil || filled == string(text) {
		return err
	}
	return os.WriteFile(page, []byte(filled), 0o644)
}
