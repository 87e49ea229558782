package cloudmap

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// files is a configuration folder, with the map in the file "map".
type files map[string]string

func (f files) with(more files) files {
	all := files{}
	maps.Copy(all, f)
	maps.Copy(all, more)
	return all
}

func (f files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// load returns the JSON, or the error with the folder's name taken out.
func (f files) load(t testing.TB, secrets bool) string {
	t.Helper()
	dir := f.write(t)
	result, err := Load(Options{ConfigDir: dir, MapFile: filepath.Join(dir, "map"), IncludeSecrets: secrets})
	if err != nil {
		return strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")
	}
	return result.JSON
}

func TestErrorsGiveFileLineAndCause(t *testing.T) {
	t.Parallel()
	_, defaults := writtenCases(t)
	defaults["map"] = "small: [a]"
	for _, c := range []struct{ file, text, want string }{
		{"map", "small:\n  - a\n - b", "map:3: invalid YAML"},
		{"map", "small: [a]\nsmall: [b]", `map:2: the key "small" occurs twice`},
		{"map", "- a", "map:1: expected a mapping of profile names to nodes, found a list"},
		{"map", "small: [a]\ntiny: [b]", `map:2: unknown profile "tiny"; the defined ones are ["large" "local" "small"]`},
		{"map", "small:", `map:1: profile "small" lists no nodes`},
		{"map", "small:\n  - a\n  - 123", "map:3: expected the name of a node, found a number"},
		{"map", "small:\n  a:", `map:2: node "a" needs a mapping of settings, not null`},
		{"map", "small:\n  - a: big", `map:2: node "a" needs a mapping of settings, not text`},
		{"map", "small:\n  - a:\n    size: s", `map:3: "size" stands beside node "a"`},
		{"map", "small:\n  - a:\n    grains: {x: 1}", `map:3: "grains" stands beside node "a"`},
		{"map", "small:\n  - a:\n    custom: {x: 1}", `map:3: "custom" stands beside node "a"`},
		{"map", "small:\n  - a:\n      size: s\n    minion: {x: 1}", `map:4: "minion" stands beside node "a"`},
		{"map", "small:\n  - a:\n      size: s\n    tag: {x: 1}", `map:4: "tag" stands beside node "a"`},
		{"map", "small:\n  a:\n  grains: {x: 1}", `map:3: "grains" stands beside node "a"`},
		{"map", "small:\n  - a:\n      provider: lab", `map:3: provider must be alias:driver here; write "lab:saltify"`},
		{"map", "small:\n  - a:\n      provider: gce:gce", `map:3: unknown provider "gce:gce"; the defined ones are ["aws:ec2" "lab:libvirt" "lab:saltify"]`},
		{"map", "small:\n  - a:\n      minion:\n      grains: {}", "map:3: minion must be a mapping"},
		{"map", "small:\n  - a:\n      minion:\n        grains:", "map:4: grains must be a mapping"},
		{"map", "small:\n  - a: {x: .inf}", `map:2: in the settings of node "a": JSON cannot hold the number .inf`},
		{"map", "small:\n  - a: {80: x, '80': y}", "map:2: in the settings of node \"a\": JSON cannot tell the key 80"},
		{"map", "small: [a]\ninclude: other", "map:2: salt-cloud reads a map with include as empty"},
		{"map", "#!py\n", `map:1: the renderer "py" is not supported`},
		{"map", "#!jinja|yaml\n#jinja2: {}", "map:2: a #jinja2: header is outside"},
		{"map", "small:\n  - {{ nope }}", "map:2: nope is undefined"},
		{"map", "small:\n{% for i in range(50) %}\n  - a{{ i }}\n{% endfor %}\n - b", "map:5: invalid YAML"},
		{"map", "small:\n{% for i in range(50) %}\n  - a{{ i }}\n{% endfor %}\n  - 7", "map:5: expected the name of a node"},
		{"map", "small:\n{% for i in range(50001) %}\n  - a{{ i }}\n  - b{{ i }}\n{% endfor %}", "map:1: the map passes the limit of 100000 nodes"},

		{"cloud.profiles", "small:\n  provider: aws:ec2", `cloud.profiles:2: salt-cloud drops profile "small"`},
		{"cloud.profiles", "base:\n  provider: gce\nsmall: {extends: base}", `cloud.profiles:2: unknown provider "gce"`},
		{"cloud.profiles", "small:\n  extends: nope", `cloud.profiles:2: profile "small" extends the unknown profile "nope" (needed for profile "small" at map:1)`},
		{"cloud.profiles", "small:\nprovider: aws", `cloud.profiles:1: profile "small" needs a mapping`},
		{"cloud.profiles", "small: {size: s}", `cloud.profiles:1: profile "small" has no provider`},
		{"cloud.profiles", "c: {extends: b}\nb: {extends: a}\na: {provider: aws}", `cloud.profiles:1: profile "c" has no provider, because its parent "b" is resolved later`},
		{"cloud.profiles", "small:\n  provider: aws\n  image: [sdb://vault/x]", "cloud.profiles:3: image is an sdb:// value"},
		{"cloud.profiles", "include: cloud.profiles", "cloud.profiles:1: cloud.profiles is included from within itself"},
		{"cloud.profiles.d/a.conf", "x: 1\n\ty: 2", "cloud.profiles.d/a.conf:2: invalid YAML"},
		{"cloud.profiles.d/a.conf", "text", "cloud.profiles.d/a.conf:1: expected a mapping"},
		{"cloud.profiles.d/a.conf/b", "", "cloud.profiles.d/a.conf: not a regular file"},

		{"cloud.providers", "aws:\n  provider: ec2", `cloud.profiles:2: provider "aws" (cloud.providers:1) declares no driver`},
		{"cloud.providers", "aws:\n- driver: ec2\n- driver: ec2", `cloud.providers:3: provider "aws" has two entries`},
		{"cloud.providers", "a: {driver: ec2}\naws: {extends: a}", `cloud.providers:2: extends must be alias:driver here; write "a:ec2"`},
		{"cloud.providers", "aws: {extends: 'b:ec2'}", `cloud.providers:1: unknown provider "b:ec2"`},
		{"cloud.providers", "extends: {driver: ec2}\naws: {extends: 'extends:ec2'}", "cloud.providers:2: salt-cloud never finishes"},
		{"cloud.providers", "aws.eu: {driver: ec2}", `cloud.providers:1: the provider name "aws.eu"`},
		{"cloud.providers", "aws:\ndriver: ec2", `cloud.providers:1: provider "aws" needs a mapping`},
		{"cloud", "providers: {}", "cloud:1: providers in the main configuration"},
		{"master", "renderer: mako|yaml", `master:1: the renderer "mako|yaml"`},
		{"master", "jinja_env:\n  line_statement_prefix: '%'", "master:2: line_statement_prefix in jinja_env"},
	} {
		if got := defaults.with(files{c.file: c.text}).load(t, false); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s holding %q gave\n%.200s\nwant\n%s", c.file, c.text, got, c.want)
		}
	}
}

func TestWindowsFilesChangeNothing(t *testing.T) {
	cases, _ := writtenCases(t)
	for name, c := range cases {
		saved := files{}
		for file, text := range c {
			saved[file] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		if got, want := saved.load(t, true), c.load(t, true); got != want || got[0] != '{' {
			t.Errorf("%s gave\n%s\nwant\n%s", name, got, want)
		}
	}
}

// salt-cloud gives both nodes the name a, and only the first its role.
func TestNodesThatShareAnAnchorStayApart(t *testing.T) {
	got := files{
		"cloud.providers": "p: {driver: d}",
		"cloud.profiles":  "x: {provider: p, minion: {grains: {tier: 1}}}",
		"map":             "x:\n- a: &web {minion: {grains: {role: web}}}\n- b: *web\n- c",
	}.load(t, false)
	const node = `"%s": {"driver": "d", "provider": "p:d", "minion": {"grains": {"tier": 1%s}}, "profile": "x", "name": "%[1]s"}`
	want := "{" + fmt.Sprintf(node, "a", `, "role": "web"`) + ", " + fmt.Sprintf(node, "b", `, "role": "web"`) + ", " + fmt.Sprintf(node, "c", "") + "}"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCredentials(t *testing.T) {
	c := files{
		"cloud.providers": `p:
  driver: d
  id: hunter2
  key: hunter2
  personal_access_token: hunter2
  Client-Secret: hunter2
  ssh_pass: hunter2
  auth: {username: kept, password: hunter2, key: hunter2}
  repos: [https://example.com:8443/a@b, "https://me:hunter2@example.com"]
  remotes: [{"https://me:hunter2@example.com/x.git": null}]
  origin: https://hunter2@example.com
  db_pw: hunter2
  url: https://kept.example.com:8443/a@b
  pem: "-----BEGIN RSA PRIVATE KEY-----\nhunter2"
  keyname: kept
  password_auth: false`,
		"cloud.profiles": "x: {provider: p, disks: [{id: kept, encryptionKey: hunter2}], minion: {id: kept}}",
		"map":            "x:\n- token: {win_password: hunter2, grains: {key: kept, db_password: hunter2}}",
	}
	all, safe := c.load(t, true), c.load(t, false)
	if got := strings.Count(all, "hunter2"); got != 15 {
		t.Errorf("include_secrets kept %d of 15 credentials: %s", got, all)
	}
	if strings.Contains(safe, "hunter2") || strings.Count(safe, "kept") != 6 || !strings.Contains(safe, "password_auth") || !strings.HasPrefix(safe, `{"token": {`) {
		t.Errorf("wrong settings left: %s", safe)
	}

	c["cloud.providers"] = "p: {driver: d, password: 'sdb://vault/x'}"
	if all, safe := c.load(t, true), c.load(t, false); safe[0] != '{' || !strings.Contains(all, "password is an sdb:// value") {
		t.Errorf("an sdb:// credential gave %s, and with include_secrets %s", safe, all)
	}
}

func TestCopyingIsLimited(t *testing.T) {
	got := files{
		"cloud.providers": "p: {driver: d, script: " + strings.Repeat("x", 1<<20) + "}",
		"cloud.profiles":  "x: {provider: p}",
		"map":             "x:\n{% for i in range(200) %}\n- n{{ i }}\n{% endfor %}",
	}.load(t, false)
	if !strings.HasPrefix(got, "map:3: the merged settings pass the limit") {
		t.Errorf("got %.200s", got)
	}
}

func BenchmarkLoad(b *testing.B) {
	_, defaults := writtenCases(b)
	for _, nodes := range []int{1_000, 10_000} {
		dir := defaults.with(files{"map": fmt.Sprintf(`large:
{%% for i in range(%d) %%}
  - web{{ '%%05d' %% i }}:
      minion:
        grains: {role: web, shard: {{ i %% 16 }}}
      tags: {{ {'Name': 'web' ~ i} | json }}
{%% endfor %%}`, nodes)}).write(b)
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				result, err := Load(Options{ConfigDir: dir, MapFile: filepath.Join(dir, "map")})
				if err != nil || len(result.Names) != nodes || !slices.IsSorted(result.Names) {
					b.Fatal(err)
				}
			}
		})
	}
}
