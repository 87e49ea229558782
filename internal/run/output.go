package run

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/python"
	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// How much of a run the output shows.
const (
	slowestStates = 3
	listedStates  = 10
	detailLines   = 30
	detailWidth   = 1000
	titleWidth    = 100
)

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// clipMark stands where the guest has left out the middle of a long text.
	clipMark = regexp.MustCompile(` \[(\d+) characters left out\] `)
)

// clipMargin is how many bytes on each side of a clipMark may be what is left of a secret, however it was escaped.
const clipMargin = 256

// Say shows ordinary text.
func (r *Run) Say(text string) { r.console.Say(r.Clean(text)) }

// Warn shows text as Packer shows errors.
func (r *Run) Warn(text string) { r.console.Error(r.Clean(text)) }

// Clean masks text and keeps it from steering a terminal. It masks again at the
// end, since removing a colour code can join the halves of a secret.
func (r *Run) Clean(text string) string {
	masked := dropClipMargins(r.options.Masker.Mask(text))
	plain := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return -1
		}
		return c
	}, colour.ReplaceAllString(masked, ""))
	if plain == masked {
		return masked
	}
	return r.options.Masker.Mask(plain)
}

// dropClipMargins widens each gap that the guest has made, since it may have cut a secret in two.
func dropClipMargins(text string) string {
	var out strings.Builder
	copied := 0
	for _, mark := range clipMark.FindAllStringSubmatchIndex(text, -1) {
		if mark[0] < copied {
			continue
		}
		start, end := max(copied, mark[0]-clipMargin), min(len(text), mark[1]+clipMargin)
		leftOut, _ := strconv.Atoi(text[mark[2]:mark[3]])
		leftOut += utf8.RuneCountInString(text[start:mark[0]] + text[mark[1]:end])
		// Without its spaces, the mark is not widened again when the text is cleaned a second time.
		fmt.Fprintf(&out, "%s\n[%d characters left out]\n", text[copied:start], leftOut)
		copied = end
	}
	return strings.ToValidUTF8(out.String()+text[copied:], "\ufffd")
}

type stateKey struct {
	order int
	name  string
}

// Applying says that Salt has started on the named states, or else on the highstate.
func (r *Run) Applying(states, saltVersion string) {
	r.Say(fmt.Sprintf("Applying %s with Salt %s", cmp.Or(states, "the highstate"), saltVersion))
	release, _, _ := strings.Cut(saltVersion, ".")
	if series, _ := strconv.Atoi(release); series > python.NewestTested && !r.warnedOfSalt {
		r.warnedOfSalt = true
		r.Warn(fmt.Sprintf("Warning: this release of the plugin was tested with Salt up to %d, not with %d. Check the image, and look for a newer plugin.", python.NewestTested, series))
	}
}

// Live takes the JSON result of a state that has just ended. It is best effort: the summary has every state.
func (r *Run) Live(text string) {
	if state, err := result.ParseState([]byte(text)); err == nil {
		r.releaseLog(state)
		r.show(state)
	}
}

// show gives a state its line, unless it has had one.
func (r *Run) show(state result.State) {
	key := stateKey{state.Order, state.Name}
	r.mu.Lock()
	// Salt 3006 and 3007 announce a state twice when its requisite comes later in the file.
	repeated := r.shown[key]
	r.shown[key] = true
	r.mu.Unlock()
	if repeated || state.Replayed {
		return
	}
	label := string(state.Status)
	if state.Status == result.Failed {
		label = "FAILED"
	}
	r.console.Say(fmt.Sprintf("  %-9s %s (%s)", label, r.title(state), duration(state.Milliseconds)))
}

func (r *Run) summarize(outcome Outcome) {
	res := outcome.Result
	if len(res.States) == 0 {
		return
	}
	var warnings []string
	for _, state := range res.States {
		// Salt does not announce the end of a parallel state.
		r.show(state)
		warnings = append(warnings, state.Warnings...)
	}
	slices.Sort(warnings)
	for _, warning := range slices.Compact(warnings) {
		r.console.Say("Warning: " + r.line(warning, detailWidth))
	}

	c := count(res)
	summary := fmt.Sprintf("Summary: %s, %d changed, %d unchanged, %d failed", plural(c.Total, "state"), c.Changed, c.Unchanged, c.Failed)
	if c.Pending > 0 {
		summary += fmt.Sprintf(", %d pending (test=True)", c.Pending)
	}
	if outcome.Passes > 1 {
		summary += fmt.Sprintf(", in %d passes", outcome.Passes)
	}
	if outcome.Reboots > 0 {
		summary += ", with " + plural(outcome.Reboots, "reboot")
	}
	r.console.Say(summary)

	var slowest []string
	byTime := slices.SortedStableFunc(slices.Values(res.States), func(a, b result.State) int { return cmp.Compare(b.Milliseconds, a.Milliseconds) })
	for _, state := range byTime[:min(slowestStates, len(byTime))] {
		slowest = append(slowest, fmt.Sprintf("%s (%s)", r.title(state), duration(state.Milliseconds)))
	}
	r.console.Say("Slowest: " + strings.Join(slowest, ", "))

	for _, state := range res.With(result.Failed) {
		r.detail("Failed", state)
	}
}

func (r *Run) detail(heading string, state result.State) {
	text := fmt.Sprintf("%s: %s (%s", heading, r.title(state), r.line(state.Function, titleWidth))
	if state.SLS != "" {
		text += " in SLS " + r.line(state.SLS, titleWidth)
	}
	text += ")" + r.block(state.Comment)
	if state.Output != "" {
		text += "\n  Its output:" + r.block(state.Output)
	}
	r.console.Error(text)
}

// block indents text, and leaves out the middle of a long one.
func (r *Run) block(text string) string {
	lines := strings.Split(strings.TrimSpace(r.Clean(text)), "\n")
	if extra := len(lines) - detailLines; extra > 1 {
		lines = slices.Replace(lines, detailLines/3, detailLines/3+extra, leftOut(lines[detailLines/3:detailLines/3+extra]))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString("\n    " + shorten(line, detailWidth))
	}
	return out.String()
}

// leftOut returns the line that stands for others, among which the guest may have left out more.
func leftOut(lines []string) string {
	characters, clipped := 0, false
	for _, line := range lines {
		size := utf8.RuneCountInString(line) + 1
		if _, err := fmt.Sscanf(line, "[%d characters left out]", &size); err == nil {
			clipped = true
		}
		characters += size
	}
	if clipped {
		return fmt.Sprintf("[%d characters left out]", characters)
	}
	return fmt.Sprintf("[%d lines left out]", len(lines))
}

func (r *Run) list(states []result.State) string {
	var titles []string
	for _, state := range states[:min(listedStates, len(states))] {
		titles = append(titles, r.title(state))
	}
	if more := len(states) - listedStates; more > 0 {
		titles = append(titles, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(titles, ", ")
}

func (r *Run) title(state result.State) string { return r.Title(cmp.Or(state.ID, state.Name)) }

// Title returns a state's id as the output has it: masked, and on one short line.
func (r *Run) Title(id string) string { return r.line(id, titleWidth) }

// line masks before it shortens, as half a secret would not be recognised.
func (r *Run) line(text string, width int) string {
	return shorten(strings.Join(strings.Fields(r.Clean(text)), " "), width)
}

func shorten(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return strings.ToValidUTF8(text[:width], "") + "..."
}

func duration(milliseconds float64) string {
	if milliseconds < 1000 {
		return fmt.Sprintf("%.0f ms", milliseconds)
	}
	return fmt.Sprintf("%.1f s", milliseconds/1000)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
