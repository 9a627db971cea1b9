package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/rouse/rouse/internal/text/display"
)

// show prints a command's result: v with --json, and otherwise text, which it makes safe for the terminal.
func (a *app) show(v any, text string) error {
	if a.json {
		return json.NewEncoder(a.out).Encode(v)
	}
	if text == "" {
		return nil
	}
	_, err := fmt.Fprintln(a.out, display.Text(strings.TrimSuffix(text, "\n")))
	return err
}

// note prints a line on standard error, where it does not mix with the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.errOut, display.Text(fmt.Sprintf(format, args...)))
}

// warn prints a line above the result, or with --json on standard error.
func (a *app) warn(text string) {
	if a.json {
		a.note("%s", text)
		return
	}
	fmt.Fprintln(a.out, display.Text(text)+"\n")
}

// atTerminal reports whether a person can be asked a question.
func atTerminal() bool { return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stderr.Fd()) }

// canAsk reports whether a command should ask before it does what cannot be undone.
func (a *app) canAsk() bool { return !a.json && atTerminal() }

// confirm asks a question at the terminal, and reports whether the answer is yes.
func (a *app) confirm(question string) bool {
	fmt.Fprint(a.errOut, display.Text(question+" [y/N] "))
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of the input counts as no
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}
