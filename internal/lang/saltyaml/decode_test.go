package saltyaml

import (
	"fmt"
	"strings"
	"testing"
)

func TestDecodeErrors(t *testing.T) {
	bomb := "a0: &a0 []"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("\na%d: &a%d [*a%d, *a%[3]d]", i, i, i-1)
	}
	for text, want := range map[string]string{
		"a: b: c":                             "line 1: invalid YAML: mapping values",
		"#\na:\n  b: 1\n  c: 2\n d: 3\ne: 4":  "line 5: invalid YAML: did not find expected key",
		"a:\n  - b\n  - c\n  d: 3\ne: 4":      "line 4: invalid YAML",
		"a:\r\n  b: 1\r\n\tc: 2\r\n":          "line 3: invalid YAML",
		"a: 1\nb: 'x\nc: 2\nd: 3":             "line 2: invalid YAML",
		"a: 1\nb: \x01\nc: 2":                 "line 2: invalid YAML: control characters",
		"a: 1\nb: *x\nc: 2":                   "line 2: invalid YAML: an alias names no anchor",
		"a: 1\nb: caf\xe9\nc: 2":              "line 2: the text is not UTF-8",
		"a: 1\nb: 2\na: 3":                    `line 3: the key "a" occurs twice`,
		"a: 1\n---\nb: 2":                     "line 2: a second YAML document",
		"a: 1\nb: !!binary aGk=":              `line 2: the tag "!!binary" is not supported`,
		"a: 1\nb: !hunter2":                   "line 2: the tag is not supported",
		"a:\u00a01\nb: 2":                     "line 1 has a no-break space",
		"a: &x\n  - *x":                       "line 2: an alias refers to a value that contains it",
		"a: " + strings.Repeat("9", 4301):     "more than 4300 digits",
		bomb:                                  "limit of 2000000 values",
		strings.Repeat("[", 1<<20):            "limit of 100 levels",
		strings.Repeat("- ", 101):             "limit of 100 levels",
		"a: " + strings.Repeat("x", MaxBytes): "limit of 8 MiB",
	} {
		if _, err := Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q gave %v; want %q", text, err, want)
		}
	}
}
