package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/cli/demo"
	"github.com/rouse/rouse/internal/cli/service"
)

func (a *app) demoCommand() *cobra.Command {
	var web bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See rouse at work in about ten seconds, with a scripted model",
		Long: "Run the real daemon and store in a scratch folder, with a scripted model. A schedule wakes the agent,\n" +
			"which asks for an approval, outlives a kill -9, meets a stranger and waits out a provider's limit.\n" +
			"The demo needs no key, config or network, and leaves nothing behind.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A closed pipe or terminal must not skip the cleaning up either.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			if web {
				return a.serveDemo(ctx)
			}
			return a.tellDemo(ctx)
		},
	}
	cmd.Flags().BoolVar(&web, "web", false, "keep four scripted agents at work, and show them in the browser until Ctrl-C")
	return cmd
}

func (a *app) tellDemo(ctx context.Context) error {
	story := a.out
	if a.json {
		story = a.errOut
	}
	turns, err := demo.Tell(ctx, story)
	switch {
	case ctx.Err() != nil:
		return errors.New("the demo was interrupted")
	case err != nil:
		return err
	}
	return a.show(turns, "\nTo wake your own agent (Claude Code, Codex, pi, opencode, Gemini CLI, Ollama…):\n\n"+installHint()+
		"   rouse init               # finds it, and writes a short config\n"+
		"   rouse run                # starts the daemon\n\n"+
		"Or watch four scripted agents in your browser: rouse demo --web")
}

func (a *app) serveDemo(ctx context.Context) error {
	return demo.Serve(ctx, func(configFile, stateDir string) error {
		a.note("This is the real daemon and store, in a scratch folder, with four scripted agents: one asks\n" +
			"to ship a release, one watches a queue, one waits for slow tests, and one keeps failing.\n")
		if err := a.openPage(ctx, client.New(stateDir), stateDir, !a.json); err != nil {
			return err
		}
		a.note("\nThe console shows them too: rouse -c %s\nCtrl-C ends the demo, and removes the folder.", configFile)
		return nil
	})
}

// installHint says how to install rouse, for someone who started it with `go run`.
func installHint() string {
	if self, err := os.Executable(); err != nil || !service.FromGoRun(self) {
		return ""
	}
	return "   go install ./cmd/rouse\n"
}
