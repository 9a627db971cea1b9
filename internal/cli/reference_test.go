package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rouse/rouse/internal/testkit/golden"
)

// The reference is written from the commands, so it is also the golden file of their names and flags.
func TestTheReferenceListsEveryCommandAndFlag(t *testing.T) {
	const path, marker = "../../docs/cli.md", "<!-- The rest is written by `go test ./internal/cli -run Reference -update`. -->\n"
	old, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	intro, _, _ := strings.Cut(string(old), marker)

	var page strings.Builder
	root := new(app).root()
	fmt.Fprintf(&page, "%s%s\n## Flags of every command\n\n```text\n%s```\n", intro, marker, root.PersistentFlags().FlagUsages())
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				document(&page, cmd)
			}
		}
	}
	golden.Match(t, path, page.String())
}

func document(page *strings.Builder, cmd *cobra.Command) {
	text := cmd.Long
	if text == "" {
		text = cmd.Short + "."
	}
	fmt.Fprintf(page, "\n### `%s`\n\n%s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), text)
	flags := cmd.LocalNonPersistentFlags().FlagUsages()
	if cmd.Name() == "edit" {
		flags = referToScheduleFlags(page, cmd)
	}
	if block := strings.Trim(flags+"\n"+cmd.Example, "\n"); block != "" {
		fmt.Fprintf(page, "\n```text\n%s\n```\n", block)
	}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			document(page, sub)
		}
	}
}

// referToScheduleFlags spares the page a second list of the flags of `rouse schedule`. It names those that cmd lacks,
// and returns the usage of those that only cmd has.
func referToScheduleFlags(page *strings.Builder, cmd *cobra.Command) string {
	schedule, _, _ := cmd.Root().Find([]string{"schedule"})
	var lacking []string
	schedule.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if cmd.Flag(flag.Name) == nil {
			lacking = append(lacking, "`--"+flag.Name+"`")
		}
	})
	fmt.Fprintf(page, "\nIt takes the flags of `rouse schedule`, except %s.\n", strings.Join(lacking, " and "))

	var own pflag.FlagSet
	cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if schedule.Flag(flag.Name) == nil {
			own.AddFlag(flag)
		}
	})
	return own.FlagUsages()
}
