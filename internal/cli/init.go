package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/cli/setup"
	"github.com/rouse/rouse/internal/daemon"
)

func (a *app) initCommand() *cobra.Command {
	o := setup.Options{Catalog: daemon.Catalog()}
	var yes bool
	cmd := &cobra.Command{
		Use:   "init [flags] [-- PROGRAM [ARG...]]",
		Short: "Find your agent, and write a first config",
		Long: "Find the installed agents, ask a few questions, and write a short config. It goes to the file that -c or\n" +
			"$ROUSE_CONFIG names, or else to your user's config folder, and never overwrites one. Flags can answer the\n" +
			"questions. Without a terminal, none is asked.",
		Example: "  rouse init\n" +
			"  rouse init --runner claude --channel telegram --operator 1234\n" +
			"  rouse init --runner openai --model qwen3\n" +
			"  rouse init -c rouse.yaml -- ./my-agent --quiet",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return usageError(cmd, fmt.Errorf("unexpected argument %.60q; name a runner with --runner, a file with -c, and a program after --", args[0]))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Command, o.File, o.Programs, o.Out = args, a.configFlag, daemon.Programs(), a.errOut
			if !yes && atTerminal() {
				o.In = os.Stdin
			}
			result, err := setup.Write(cmd.Context(), o)
			if err != nil {
				return err
			}
			return a.show(result, result.String())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&yes, "yes", "y", false, "ask nothing, and take the defaults")
	flags.StringVar(&o.Name, "name", "", "the agent's `ID` (default: assistant)")
	flags.StringVar(&o.Runner, "runner", "", "its `RUNNER`: pi, claude, codex, opencode, gemini, openai, acp or command (default: one that is installed)")
	flags.StringVar(&o.Model, "model", "", "its `MODEL` (default: the program's own)")
	flags.StringVar(&o.BaseURL, "base-url", "", "the `URL` of the openai runner's endpoint (default: Ollama's)")
	flags.StringVar(&o.KeyEnv, "key-env", "", "the `VARIABLE` that holds its API key (default: the program's usual one, if that is set)")
	flags.StringVar(&o.Sandbox, "sandbox", "", "its `SANDBOX`: bubblewrap (the default), or none")
	flags.StringVar(&o.Zone, "zone", "", "the time `ZONE` of schedules (default: this machine's)")
	flags.StringVar(&o.Channel, "channel", "", setup.ChannelUsage(o.Catalog.Channels))
	o.ChannelAnswers = map[string]string{}
	for _, flag := range setup.ChannelFlags(o.Catalog.Channels) {
		flags.Func(flag.Name, flag.Usage, func(answer string) error {
			o.ChannelAnswers[flag.Name] = answer
			return nil
		})
	}
	return cmd
}
