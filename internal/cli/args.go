package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// takesText annotates a command whose last argument is free text.
const takesText = "takesText"

// dashedText matches text that starts with a dash but cannot be a flag: "- a list", "---", "-5 degrees", "--force is wrong".
var dashedText = regexp.MustCompile(`^(-[^-a-zA-Z]|--[^a-zA-Z]|--[^=]*\s)`)

// shieldText moves a command's text behind "--" if it would be mistaken for a flag.
func shieldText(root *cobra.Command, args []string) []string {
	cmd, _, err := root.Find(args)
	if err != nil || cmd.Annotations[takesText] == "" || slices.Contains(args, "--") {
		return args
	}
	for i := 1; i < len(args); i++ {
		if dashedText.MatchString(args[i]) && !wantsValue(cmd, args[i-1]) {
			return slices.Concat(args[:i], args[i+1:], []string{"--", args[i]})
		}
	}
	return args
}

// wantsValue reports whether arg is a flag whose value is the next argument.
func wantsValue(cmd *cobra.Command, arg string) bool {
	name, isLong := strings.CutPrefix(arg, "--")
	flag := cmd.Flag(name)
	return arg == "-c" || isLong && flag != nil && flag.NoOptDefVal == ""
}

// textArgument returns an argument, or standard input for "-".
func textArgument(cmd *cobra.Command, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	text, err := readInput(cmd, wake.MaxBody)
	if len(text) > wake.MaxBody {
		return "", inbox.CheckBody("text", text)
	}
	return text, err
}

// readInput returns standard input as UTF-8, going by its byte-order mark. It stops reading once that is longer than limit.
func readInput(cmd *cobra.Command, limit int) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop)), int64(limit+1)))
	return string(text), err
}

func flagError(cmd *cobra.Command, err error) error {
	if cmd.Annotations[takesText] != "" && strings.HasPrefix(err.Error(), "unknown") {
		err = fmt.Errorf("%w; if it is the text, put it last, after --", err)
	}
	return usageError(cmd, err)
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\n`%s --help` says more", err, cmd.UseLine(), cmd.CommandPath())
}

// arguments accepts from minArgs to maxArgs arguments.
func arguments(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < minArgs:
			return usageError(cmd, errors.New("an argument is missing"))
		case len(args) > maxArgs:
			return usageError(cmd, fmt.Errorf("unexpected argument %.60q; text with blanks in it needs quotes", args[maxArgs]))
		}
		return nil
	}
}

// optional returns the first argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func parseTurn(typed string) (int64, error) {
	turn, ok := api.ParseID(typed)
	if !ok {
		return 0, fmt.Errorf("a turn is given by its number, not by %.40q; `rouse history` lists them", typed)
	}
	return turn, nil
}

// checkLimit checks the flag --limit of a command that shows at most maxShown entries.
func checkLimit(limit, maxShown int) error {
	switch {
	case limit < 1:
		return errors.New("--limit is how many to show, so it is at least 1")
	case limit > maxShown:
		return fmt.Errorf("--limit is how many to show, from 1 to %d", maxShown)
	}
	return nil
}
