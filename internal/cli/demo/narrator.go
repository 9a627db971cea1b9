package demo

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// The terminal's own colours suit a light background and a dark one.
var (
	plain = ansi.Style{}
	bold  = ansi.Style{}.Bold()
	faint = ansi.Style{}.Faint()
	good  = ansi.Style{}.ForegroundColor(ansi.Green)
	bad   = ansi.Style{}.ForegroundColor(ansi.Red)
	alarm = ansi.Style{}.ForegroundColor(ansi.Yellow)
	tool  = ansi.Style{}.ForegroundColor(ansi.Magenta)
	typed = ansi.Style{}.ForegroundColor(ansi.Cyan)
)

// A narrator lays out the story, in colour where a terminal wants that.
type narrator struct {
	out   io.Writer
	began time.Time
}

func newNarrator(out io.Writer) narrator {
	return narrator{colorprofile.NewWriter(out, os.Environ()), time.Now()}
}

func (n narrator) prose(text string) { fmt.Fprintln(n.out, text) }

func (n narrator) heading(text string) { n.prose("\n" + bold.Styled(text) + "\n") }

// command shows what a person would type for the step that follows.
func (n narrator) command(format string, args ...any) {
	n.prose("   " + typed.Styled("$ "+fmt.Sprintf(format, args...)))
}

// line tells who did what at an instant.
func (n narrator) line(at time.Time, style ansi.Style, who, format string, args ...any) {
	clock := faint.Styled(fmt.Sprintf("%6.1fs  ", at.Sub(n.began).Seconds()))
	n.prose(clock + style.Styled(fmt.Sprintf("%-9s", who)) + fmt.Sprintf(format, args...))
}
