package windows

import (
	"archive/zip"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/guest/job"
)

// maxArguments leaves room on salt-call's command line for two paths.
const maxArguments = 7500

var (
	quoted = regexp.MustCompile(`"[^"]*"|\^.`)
	// stderrRedirected matches a redirection of stderr, but not 2>&1 unless stdout goes elsewhere too.
	stderrRedirected = regexp.MustCompile(`(^|\s)2>[^&]|>.*\s2>&1|\s2>&1.*\|`)
)

// check refuses options that Windows would misread, such as a path that cannot exist there.
func (s *stage) check(j job.Job) error {
	problems := []error{checkArguments(j.Arguments), s.checkOldRoot(j)}
	for _, option := range [][2]string{{"remote_state_tree", j.StateTree}, {"remote_pillar_roots", j.PillarTree}, {"temp_config_dir", s.absolute(s.needs.TempDir)}} {
		_, rest := splitVolume(option[1])
		for name := range strings.SplitSeq(rest, "/") {
			if why := nameProblem(name); why != "" {
				problems = append(problems, fmt.Errorf("%s: %q cannot exist on Windows, as the name %q %s; choose another", option[0], option[1], name, why))
			}
		}
	}
	for _, option := range [][2]string{{"temp_config_dir", s.needs.TempDir}, {"salt_bin_dir", s.needs.SaltBinDir}} {
		if strings.Contains(option[1], "%") {
			problems = append(problems, fmt.Errorf("%s: %q holds %%, which only cmd.exe would expand; write the path out, or start it with ~", option[0], option[1]))
		}
	}
	for _, assignment := range j.Secrets.Environment {
		if name, _, _ := strings.Cut(assignment, "="); len(assignment) > maxCommand {
			problems = append(problems, fmt.Errorf("environment_vars: %s is longer than %d characters, so cmd.exe would drop it; pass it in pillar", name, maxCommand))
		}
	}
	return errors.Join(problems...)
}

func checkArguments(arguments string) error {
	var problem string
	switch {
	case len(arguments) > maxArguments:
		problem = fmt.Sprintf("cmd.exe has room for %d characters of them; pass data in pillar", maxArguments)
	case strings.ContainsAny(arguments, "\r\n"):
		problem = "cmd.exe would ignore what follows a line break; write them on one line"
	case stderrRedirected.MatchString(quoted.ReplaceAllString(arguments, "x")):
		problem = "on Windows the result comes back on stderr, so 2> cannot be honoured; redirect stdout alone, or use --out-file"
	default:
		return nil
	}
	return errors.New("custom_state and salt_call_args: " + problem)
}

// checkOldRoot refuses a run that would create C:\salt\conf. Unless the registry has a root_dir,
// Salt would read its configuration from that folder from then on.
func (s *stage) checkOldRoot(j job.Job) error {
	old := s.absolute(s.facts["drive"] + "/salt/conf")
	if s.facts["registered"] != "" || within(s.Facts().ConfigDir, old) {
		return nil
	}
	refuse := func(option, folder string) error {
		return fmt.Errorf("%s: %q would make the folder %s, which Salt would then take for its configuration; choose another place", option, folder, old)
	}
	if within(s.work, old) {
		return refuse("temp_config_dir", s.needs.TempDir)
	}
	for _, tree := range [][3]string{{"remote_state_tree", j.StateTree, "states/"}, {"remote_pillar_roots", j.PillarTree, "pillar/"}} {
		if !within(old, tree[1]) && !within(tree[1], old) {
			continue
		}
		archive, err := zip.NewReader(j.Archive, j.Archive.Size())
		if err != nil {
			return err
		}
		for _, file := range archive.File {
			if name, ok := strings.CutPrefix(file.Name, tree[2]); ok && strings.HasSuffix(file.Name, "/") && within(tree[1]+"/"+name, old) {
				return refuse(tree[0], tree[1])
			}
		}
	}
	return nil
}
