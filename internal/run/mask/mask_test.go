package mask

import (
	"strconv"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	const long = "0123456789abcdefghijklmnopqrstuvwxyz"
	for _, c := range []struct{ name, value, text, want string }{
		{"word", "eight ch", "a eight ch b eight ch", "a # b #"},
		{"word", "abcdefgh", "abcdefghabcdefgh!", "#!"},
		{"package", "nginx", "pkg nginx", "pkg nginx"},
		{"user", "deploy", "deploy", "deploy"},
		{"word", "hunter2", "is hunter2", "is #"},
		{"port", "8080", "8080", "8080"},
		{"db_password", "open", "is open", "is #"},
		{"PIN", "1234", "1234", "#"},
		{"mapping", "1234", "1234", "1234"},
		{"password", "abc", "abc", "abc"},
		{"word", "  padded-secret\n", "padded-secret", "#"},
		{"file", "first line\n}\nsecond line\r\n", "1 first line\n2 }\n3 second line", "1 #\n2 }\n3 #"},
		{"file", "first line\nsecond line", `'first line\nsecond line'`, "'#'"},
		{"file", "a:\n                    b: long enough", "x                    y", "x                    y"},
		{"word", "Tr0ub4dor&3", `"Tr0ub4dor\u00263"`, `"#"`},
		{"word", "correct horse", "a: echo correct\n    horse; false", "a: echo #; false"},
		{"word", "correct horse", "a: 'echo correct '", "a: 'echo # '"},
		{"word", "correct horse", "    'horse; false'", "    '#; false'"},
		{"word", "correct horse", "horse is correct here", "horse is correct here"},
		{"word", `Tr0ub"ador`, `"\"Tr0ub\\\"ador\""`, `"\"#\""`},
		{"word", long, "... " + long[5:25] + " ...", "... # ..."},
		{"word", `it's "a"\`, `'it\'s "a"\\' "it's \"a\"\\" 'it''s "a"\' 'it'"'"'s "a"\'`, `# # # #`},
		{"word", "p@ss word/1", "p%40ss%20word/1 p%40ss+word%2F1 p%2540ss%2520word%252F1", "# # #"},
		{"word", "it's<a>&secret", `it&#39;s&lt;a&gt;&amp;secret "'it'\"'\"'s<a>&secret'"`, `# "'#'"`},
		{"word", "nancy-2024", `DOMAIN\nancy-2024`, `DOMAIN\#`},
		{"word", `tiger's1`, `'DOM\\tiger\'s1'`, `'DOM\\#'`},
		{"password", `it's`, `'it\'s' 'it''s' its`, `'#' '#' its`},
		{"password", `it's`, `"it\u0027s" it&#39;s it%27s`, `"#" # #`},
		{"password", "open", "no pending", "no pending"},
		{"password", `a'"\`, `a'"\ and a`, "# and a"},
		{"word", "pässwörd😀", `p\u00e4ssw\u00f6rd\ud83d\ude00 p\xE4ssw\xF6rd\U0001F600 p\xc3\xa4ssw\xc3\xb6rd\xf0\x9f\x98\x80`, "# # #"},
	} {
		var m Masker
		m.Add(c.value, NamesSecret(c.name))
		if got, want := m.Mask(c.text), strings.ReplaceAll(c.want, "#", Replacement); got != want {
			t.Errorf("with %s=%q: got %q, want %q", c.name, c.value, got, want)
		}
	}
}

func TestOverlappingSecretsBothGo(t *testing.T) {
	var m Masker
	m.Add("abcdefgh", false)
	m.Add("efghijkl", false)
	if got := m.Mask("-abcdefghijkl-"); got != "-"+Replacement+"-" {
		t.Errorf("got %q", got)
	}
}

func TestChosenValuesAreMaskedHoweverShortAndOnlyOnce(t *testing.T) {
	var m Masker
	m.AddCredentials("PIP_PROXY=http://builder:s3same@proxy:3128 git+ssh://git@example.com/x https://token-4711@example.com")
	if got := m.Mask("builder git s3same token-4711"); got != "builder git <sensitive> <sensitive>" {
		t.Errorf("got %q", got)
	}
	for _, value := range []string{"s", "7", "a&", ""} {
		m.AddChosen(value)
	}
	const want = "-p<sensitive> ?<sensitive> [17 characters left out] <sensitive>"
	if got := m.Mask(m.Mask("-p7 ?a%26 [17 characters left out] s")); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAShortChosenValueIsMaskedInEveryForm(t *testing.T) {
	for value, forms := range map[string]string{
		"a&": `a\u0026 a&amp; a%2526`, "x y": "x+y x%20y", "a+": "a%2B", "é1": `\u00e91 \xE91 %C3%A91`, "a'": `a\u0027 a\'`,
	} {
		var m Masker
		m.AddChosen(value)
		for form := range strings.FieldsSeq(forms) {
			if got := m.Mask("a: " + form); got != "a: "+Replacement {
				t.Errorf("with %q, %s becomes %q", value, form, got)
			}
		}
	}
}

func TestEachOfManySecretsIsFoundAndNothingElse(t *testing.T) {
	var m Masker
	for n := 0; n < 20000; n += 2 {
		m.AddChosen("<" + strconv.Itoa(n) + ">")
	}
	for n := range 20000 {
		text := "<" + strconv.Itoa(n) + ">"
		if got := m.Mask(text); (got == Replacement) != (n%2 == 0) {
			t.Fatalf("%s becomes %s", text, got)
		}
	}
}
