package cli

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// takesText annotates a command whose last argument is free text.
const takesText = "takesText"

// dashedText matches what starts with a dash and yet cannot be a flag: "- a list", "---", "-5 degrees", "--force is wrong".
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
