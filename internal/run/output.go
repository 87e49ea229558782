package run

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// How much of a line the output shows.
const (
	detailWidth = 1000
	titleWidth  = 100
)

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// clipMark matches the mark that the guest puts where it has left out the middle of a long text.
	clipMark = regexp.MustCompile(` \[(\d+) characters left out\] `)
)

// clipMargin is how many bytes are dropped on each side of a clipMark. That covers the rest of a secret that was cut
// there, however it was escaped.
const clipMargin = 256

// Say shows ordinary text.
func (o *Output) Say(text string) { o.console.Say(o.Clean(text)) }

// Warn shows text as Packer shows errors.
func (o *Output) Warn(text string) { o.console.Error(o.Clean(text)) }

// Clean masks the secrets in text, and removes colour codes and control characters. It then masks again, since removing
// a colour code can join the halves of a secret.
func (o *Output) Clean(text string) string {
	masked := dropClipMargins(o.options.Masker.Mask(text))
	plain := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return -1
		}
		return c
	}, colour.ReplaceAllString(masked, ""))
	if plain == masked {
		return masked
	}
	return o.options.Masker.Mask(plain)
}

// dropClipMargins drops the text on both sides of each clipMark. The guest may have cut a secret there, and the masker
// might not recognise the remaining part.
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

// block cleans and indents text. If it has more than about limit lines, those in the middle are left out.
func (o *Output) block(text string, limit int) string {
	lines := strings.Split(strings.TrimSpace(o.Clean(text)), "\n")
	if extra := len(lines) - limit; extra > 1 {
		lines = slices.Replace(lines, limit/2, limit/2+extra, leftOut(lines[limit/2:limit/2+extra]))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString("\n    " + keepEnds(line, detailWidth))
	}
	return out.String()
}

// leftOut returns the note that replaces lines. If the guest has already left out text among them, the note counts
// characters, and includes the guest's count.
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

// Title returns a state's name for the output: masked, and on one short line. A long name keeps both its ends, since
// the items of `names` often differ only at the end.
func (o *Output) Title(state result.State) string {
	return o.line(state.Title(), titleWidth)
}

// line puts text on one line of about width bytes. It masks before it shortens, as half a secret would not be recognised.
func (o *Output) line(text string, width int) string {
	return keepEnds(strings.Join(strings.Fields(o.Clean(text)), " "), width)
}

func keepEnds(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return strings.ToValidUTF8(text[:width/2]+"..."+text[len(text)-width/2:], "")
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
