package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

const (
	tableStart = "<!-- options:"
	tableEnd   = "<!-- /options -->"
)

var tableRegion = regexp.MustCompile(`(?s)(` + tableStart + ` (\S+) (\w+) -->).*?` + tableEnd)

// fillTables replaces what lies between "<!-- options: FOLDER TYPE -->" and "<!-- /options -->".
// A provisioner has many options, so it gets one table for each group.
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
		text := table(options)
		if err == nil && strings.HasPrefix(match[2], "provisioner/") {
			text, err = groupedTables(options, groups, path.Base(match[2])+".md" != sharedPage)
		}
		errs = append(errs, err)
		return match[1] + "\n\n" + text + "\n" + tableEnd
	})
	return page, errors.Join(errs...)
}

func table(options []option) string {
	var text strings.Builder
	text.WriteString("| Name | Type | Description |\n|---|---|---|\n")
	for _, o := range options {
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", o.name, o.kind, cell(o.doc))
	}
	return text.String()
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
