package main

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"
)

var (
	// Code is matched only so that what looks like a link or a heading inside it is passed over.
	codeOrAnyLink  = regexp.MustCompile("(?s)```.*?```|`[^`]*`|\\]\\(([^)\\s]+)\\)")
	fenceOrHeading = regexp.MustCompile("(?ms)^ *```.*?^ *```|^#+ ([^\n]+)")
)

// TestLinks checks every relative link and #anchor in the checkout's Markdown pages.
func TestLinks(t *testing.T) {
	checkout := os.DirFS("../..")
	for _, pattern := range []string{"*.md", "docs/*.md", "example/*.md", "example/*/*.md"} {
		pages, _ := fs.Glob(checkout, pattern)
		if len(pages) == 0 {
			t.Errorf("no page matches %s", pattern)
		}
		for _, page := range pages {
			for _, link := range brokenLinks(t, checkout, page) {
				t.Errorf("%s: the link to %s is broken", page, link)
			}
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/a.md": {Data: []byte(md("# Top\n[~x~](#top) [x](../b.md#the-guests-file_roots) [x](../b.md#again-1) [x](../docs/) [x](https://example.com/c.md)\n" +
			"~salt['x'](y)~ [x](c.md) [x](#bottom) [x](../b.md#comment)"))},
		"b.md": {Data: []byte(md("## The guest's ~file_roots~\n## Again\n## Again\n~~~sh\n# comment\n~~~\n"))},
	}
	if got, want := brokenLinks(t, files, "docs/a.md"), []string{"c.md", "#bottom", "../b.md#comment"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func brokenLinks(t *testing.T, files fs.FS, page string) []string {
	var broken []string
	for _, match := range codeOrAnyLink.FindAllStringSubmatch(readPage(t, files, page), -1) {
		link, err := url.Parse(match[1])
		if err != nil {
			t.Fatalf("%s: %v", page, err)
		}
		if match[1] == "" || link.IsAbs() {
			continue
		}
		target := page
		if link.Path != "" {
			target = path.Join(path.Dir(page), link.Path)
		}
		_, err = fs.Stat(files, target)
		if err != nil || link.Fragment != "" && !anchors(readPage(t, files, target))[link.Fragment] {
			broken = append(broken, match[1])
		}
	}
	return broken
}

// anchors returns the anchors that GitHub gives to a page's headings. A repeated heading gets -1, -2 and so on.
func anchors(page string) map[string]bool {
	found := map[string]bool{}
	for _, match := range fenceOrHeading.FindAllStringSubmatch(page, -1) {
		name := anchor(match[1])
		unique := name
		for n := 1; found[unique]; n++ {
			unique = fmt.Sprintf("%s-%d", name, n)
		}
		found[unique] = true
	}
	return found
}

func readPage(t *testing.T, files fs.FS, page string) string {
	text, err := fs.ReadFile(files, page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
