package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

const (
	tableStart = "<!-- options:"
	tableEnd   = "<!-- /options -->"
)

var tableRegion = regexp.MustCompile(`(?s)(` + tableStart + ` (\S+) (\w+) -->).*?` + tableEnd)

// fillTables replaces what lies between "<!-- options: FOLDER TYPE -->" and "<!-- /options -->".
func fillTables(source fs.FS, page string) (string, error) {
	// Without this check, a table that lacks its end marker would run on to the next table's, and the text between them
	// would be lost.
	if len(tableRegion.FindAllString(page, -1)) != strings.Count(page, tableStart) {
		return "", fmt.Errorf("each table needs %q and then %q", tableStart+" FOLDER TYPE -->", tableEnd)
	}
	var errs []error
	page = tableRegion.ReplaceAllStringFunc(page, func(region string) string {
		match := tableRegion.FindStringSubmatch(region)
		options, err := readOptions(source, match[2], match[3])
		errs = append(errs, err)

		var table strings.Builder
		table.WriteString("| Name | Type | Description |\n|---|---|---|\n")
		for _, o := range options {
			fmt.Fprintf(&table, "| `%s` | %s | %s |\n", o.name, o.kind, cell(o.doc))
		}
		return match[1] + "\n\n" + table.String() + "\n" + tableEnd
	})
	return page, errors.Join(errs...)
}

// cell puts a comment, which is Markdown already, on one line of a table. An indented block is code.
func cell(doc string) string {
	var blocks []string
	for block := range strings.SplitSeq(strings.TrimSpace(doc), "\n\n") {
		text := strings.Join(strings.Fields(block), " ")
		if strings.HasPrefix(block, "\t") {
			text = "`" + text + "`"
		}
		blocks = append(blocks, text)
	}
	return strings.ReplaceAll(strings.Join(blocks, "<br>"), "|", `\|`)
}
