package console

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

// The colours are the terminal's own, so they suit its theme. No state is shown by colour alone.
// Lip Gloss is not used: importing it makes every command run `tmux info` at start.
var (
	plain   = func(s string) string { return s }
	bold    = ansi.Style{}.Bold().Styled
	faint   = ansi.Style{}.Faint().Styled
	accent  = ansi.Style{}.ForegroundColor(ansi.Cyan).Styled
	person  = ansi.Style{}.Bold().ForegroundColor(ansi.Cyan).Styled
	speaker = ansi.Style{}.Bold().ForegroundColor(ansi.Green).Styled
	wakeup  = ansi.Style{}.ForegroundColor(ansi.Magenta).Styled
	good    = ansi.Style{}.ForegroundColor(ansi.Green).Styled
	warning = ansi.Style{}.ForegroundColor(ansi.Yellow).Styled
	bad     = ansi.Style{}.ForegroundColor(ansi.Red).Styled
	chosen  = ansi.Style{}.Bold().Underline(true).Styled
)

type style = func(string) string

const (
	maxName = 48
	maxText = 64 << 10 // in bytes, of one message or answer
)

// name returns an id or an address as safe text.
func name(s string) string { return display.Line(s, maxName) }

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " · ")
}

// wrap is like wrapWhole, but first cuts a text that is longer than maxText.
func wrap(text string, width int) []string {
	if len(text) > maxText {
		text = words.Prefix(text, maxText) + "…\n(the turn's transcript has the rest)"
	}
	return wrapWhole(text, width)
}

// wrapWhole returns any text as safe lines of at most width cells.
func wrapWhole(text string, width int) []string {
	text = strings.ReplaceAll(strings.Trim(display.Text(text), "\n"), "\t", "    ")
	var lines []string
	for line := range strings.SplitSeq(ansi.Wrap(strings.TrimRight(text, " \n"), max(width, 1), ""), "\n") {
		// Wrap overruns the width where a long word follows an indent.
		lines = append(lines, strings.Split(ansi.Hardwrap(strings.TrimRight(line, " "), max(width, 1), true), "\n")...)
	}
	return lines
}

// fold cuts lines to at most n, of which the last says what is left out.
func fold(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(lines[:n-1:n-1], "… "+words.Count(len(lines)-n+1, "more line"))
}

// hang paints lines, with a mark before the first and an indent before the others.
func hang(mark, indent string, paint style, lines []string) []string {
	hung := make([]string, len(lines))
	for i, line := range lines {
		hung[i], mark = mark+paint(line), indent
	}
	return hung
}

// fit cuts or pads a line to exactly width cells.
func fit(line string, width int) string {
	line = ansi.Truncate(line, max(width, 0), "…")
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// abridge cuts the middle out of a long name, since such names often differ only at the end.
func abridge(s string, width int) string {
	whole, half := ansi.StringWidth(s), width/2
	if whole <= width {
		return s
	}
	return ansi.Truncate(s, width-half, "…") + ansi.TruncateLeft(s, whole-half, "")
}

// fill cuts or pads lines to exactly height rows.
func fill(lines []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, lines)
	return filled
}

// spread puts left and right at the two ends of a line, and leaves right out if both do not fit.
func spread(left, right string, width int) string {
	if gap := width - ansi.StringWidth(left) - ansi.StringWidth(right); gap >= 2 {
		return left + strings.Repeat(" ", gap) + right
	}
	return left
}

// rule draws a line with a label in it.
func rule(label string, width int) string {
	label = "── " + label + " "
	return faint(label + strings.Repeat("─", max(width-ansi.StringWidth(label), 0)))
}

// emptyState draws, centred, what an empty pane lacks and how to add some.
func emptyState(title, advice string, width, height int) []string {
	lines := append([]string{bold(title), ""}, hang("", "", faint, wrap(advice, width))...)
	placed := make([]string, max(height-len(lines), 0)/2)
	for _, line := range lines {
		placed = append(placed, strings.Repeat(" ", max(width-ansi.StringWidth(line), 0)/2)+line)
	}
	return placed
}

// scrolledRow puts items on one line, and drops those at the start that would push the one at index out of view.
func scrolledRow(items []string, index, width int) string {
	const gap, ellipsis = "  ", "…"
	from, used := index, ansi.StringWidth(items[index]+ellipsis+gap+ellipsis)
	for from > 0 && used+ansi.StringWidth(gap+items[from-1]) <= width {
		from--
		used += ansi.StringWidth(gap + items[from])
	}
	line := strings.Join(items[from:], gap)
	if from > 0 {
		line = faint(ellipsis) + gap + line
	}
	return ansi.Truncate(line, max(width, 0), ellipsis)
}

// window returns the range of size items, out of n, that has index near its middle.
func window(n, index, size int) (from, to int) {
	from = max(min(index-size/2, n-size), 0)
	return from, min(from+max(size, 0), n)
}
