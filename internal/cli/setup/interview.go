package setup

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

// An interview puts questions to a person, if there is one.
type interview struct {
	in  *bufio.Scanner // nil if there is no terminal
	out io.Writer
}

func newInterview(in io.Reader, out io.Writer) interview {
	if in == nil {
		return interview{out: io.Discard}
	}
	return interview{bufio.NewScanner(in), out}
}

func (i interview) interactive() bool { return i.in != nil }

// A question can be answered by its flag, by the person, or else by its fallback.
type question struct {
	flag, text string
	fallback   string
	optional   bool
	parse      func(string) (string, error) // nil takes any text
}

// ask checks an answer that a flag gave, or else asks the person for one.
// A person who types a wrong one is told why, and asked again.
func (i interview) ask(answer *string, q question) (err error) {
	if *answer != "" || !i.interactive() || q.text == "" {
		if *answer, err = q.check(*answer); err != nil {
			return fmt.Errorf("%s: %w", q.flag, err)
		}
		return nil
	}
	for {
		fmt.Fprint(i.out, q.prompt())
		if !i.in.Scan() {
			fmt.Fprintln(i.out)
			return errors.New("the questions were left unanswered, so nothing was written")
		}
		if *answer, err = q.check(i.in.Text()); err == nil {
			return nil
		}
		fmt.Fprintf(i.out, "  %s\n", display.Text(err.Error()))
	}
}

func (q question) prompt() string {
	if q.fallback == "" {
		return q.text + ": "
	}
	return q.text + " [" + q.fallback + "]: "
}

func (q question) check(typed string) (string, error) {
	switch text := cmp.Or(strings.TrimSpace(typed), q.fallback); {
	case text == "" && !q.optional:
		return "", errors.New("give " + strings.ToLower(q.text[:1]) + q.text[1:])
	case text == "" || q.parse == nil:
		return text, nil
	default:
		return q.parse(text)
	}
}

// A choice is one entry of a menu.
type choice struct{ name, about string }

// choose is ask for an answer from a menu, given by name or by number.
func (i interview) choose(answer *string, q question, menu []choice) error {
	var names []string
	rows := make([][]string, len(menu))
	for n, c := range menu {
		names, rows[n] = append(names, c.name), []string{fmt.Sprintf("  %d", n+1), c.name, c.about}
	}
	if *answer == "" {
		fmt.Fprintf(i.out, "\n%s\n%s", q.text, display.Table(rows))
	}
	q.text = "Your choice"
	q.parse = func(text string) (string, error) {
		if n, err := strconv.Atoi(text); err == nil && 0 < n && n <= len(names) {
			return names[n-1], nil
		}
		if name := strings.ToLower(text); slices.Contains(names, name) {
			return name, nil
		}
		return "", fmt.Errorf("%.40q is not a choice; %s", text, words.Hint(text, names))
	}
	return i.ask(answer, q)
}
