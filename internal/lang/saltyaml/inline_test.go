package saltyaml

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/testenv"
)

func TestDecodeInline(t *testing.T) {
	for text, want := range map[string]string{
		"":                    `{}`,
		" \t\n":               `{}`,
		"# nothing\n":         `{}`,
		"---\n":               `{}`,
		"\ufeff{\"a\":1e3}":   `"a": 1000.0`,
		"{\r\n\t\"a\": -0\n}": `"a": 0`,
		`{"z":"0755","y":"yes","n":null,"f":1e+21,"i":123456789012345678901234567890}`: `"z": "0755"|"y": "yes"|"n": null|"f": 1.0e+21|"i": 123456789012345678901234567890`,
		`{"a":"\ud83d\ude00\n\u003c\/","b":"\\ud83d","<<":[{},[]]}`:                    `"a": "\U0001f600\n</"|"b": "\\ud83d"|"<<": [{}, []]`,
		"\"a\": |\n  x\n  y\n\"b\": \"\\U0001F600\"\n":                                 `"a": "x\ny\n"|"b": "\U0001f600"`,
		"a: \"\\ud83d\\uDE00\"\nb: '\\ud83d\\uDE00'\nc: \\ud83d\\ude00 😀":              `"a": "\U0001f600"|"b": "\\ud83d\\uDE00"|"c": "\\ud83d\\ude00 \U0001f600"`,
		"a: \"\\\\ud83d\\\\ude00\"\nb: |\n  \"\\ud83d\\ude00\"":                        `"a": "\\ud83d\\ude00"|"b": "\"\\ud83d\\ude00\""`,
		"80: yes\r\nmode: 0755\r\ntext: |\r\n  a\r\n  b\r\n":                           `80: true|"mode": 755|"text": "a\nb\n"`,
	} {
		m, err := DecodeInline(text)
		if got := oneLine(m); err != nil || got != want {
			t.Errorf("%q gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestDecodeInlineReadsWhatPackerEncodes(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("many  words ", 20)
	value := `{a = ["0755", "yes", "22:22", "~", "", "1e3", "<<", "😀<&>", " x\ny\n\n", "x\r\n\u2028\u0085\t", "` + long + `"], ` +
		`b = [123456789012345678901234567890, -1, 0.0000001, 1.5, null, true, {}, []], "on" = {"80" = "x\ny"}}`
	want := `"a": ["0755", "yes", "22:22", "~", "", "1e3", "<<", "\U0001f600<&>", " x\ny\n\n", "x\r\n\u2028\u0085\t", "` + long + `"]|` +
		`"b": [123456789012345678901234567890, -1, 1.0e-07, 1.5, null, true, {}, []]|"on": {"80": "x\ny"}`

	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "packer"), "console", "-config-type=hcl2")
	cmd.Env = []string{"HOME=" + t.TempDir(), "CHECKPOINT_DISABLE=1"}
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`join(" ", [base64encode(jsonencode(%s)), base64encode(yamlencode(%[1]s))])`, value))
	output, err := cmd.CombinedOutput()
	encodings := strings.Fields(string(output))
	if err != nil || len(encodings) != 2 {
		t.Fatalf("packer console: %v\n%s", err, output)
	}
	for _, encoded := range encodings {
		text, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			t.Fatal(err)
		}
		if got := oneLine(decoded(t, string(text))); got != want {
			t.Errorf("%s gave\n%s\nwant\n%s", text, got, want)
		}
	}
}

func oneLine(v any) string {
	return strings.ReplaceAll(strings.TrimSpace(string(Encode(v))), "\n", "|")
}

func TestDecodeInlineErrorsQuoteNothing(t *testing.T) {
	bomb := "a0: &a0 " + strings.Repeat("hunter2", 100)
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("\na%d: &a%d [*a%d, *a%[3]d]", i, i, i-1)
	}
	for text, want := range map[string]string{
		"a: 1\nb: *hunter2":                       "line 2: invalid YAML: an alias names no anchor",
		"a: 1\nb: !hunter2 x":                     "line 2: the tag is not supported",
		"a: !!int hunter2":                        "line 1: the tag is not supported",
		"hunter2: 1\nhunter2: 2":                  "line 2: the key occurs twice",
		"{\"hunter2\": 1,\n\"hunter2\": 2}":       "line 2: the key occurs twice",
		"a: &hunter2 1\nb: &hunter2 2":            "line 2: an anchor's name",
		"a: 1\nb: \"hunter2":                      "line 2: invalid YAML",
		"a: 1\nb: @hunter2":                       "line 2: invalid YAML",
		"a: {{ hunter2 }}":                        "line 1: a key is a list or a mapping",
		"a: 1\nb: hunter2\xff":                    "line 2: the text is not UTF-8",
		"{\n\"a\": \"hunter2\\ud83d\"}":           "line 2: a Unicode escape",
		"a: \"hunter2\\ud83d\"":                   "line 1: invalid YAML",
		`{"hunter2": 1e999}`:                      "too large",
		"hunter2":                                 "found text",
		`["hunter2"]`:                             "found a list",
		"null":                                    "found null",
		bomb:                                      "limit of 1 MiB",
		"a: " + strings.Repeat("hunter2", 150000): "limit of 1 MiB",
		`{"a":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}": "limit of 100 levels",
	} {
		_, err := DecodeInline(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%.60q gave %v; want %q", text, err, want)
		}
	}
}
