package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/secret"
)

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login AGENT [-- PROGRAM [ARG...]]",
		Short: "Sign an agent in to your subscription",
		Long: "Run the agent's own sign-in, in the home and the sandbox that rouse gives it. Your own home and its\n" +
			"sign-ins are not touched. A command after -- runs there instead: for another way to sign in, or an\n" +
			"agent that rouse does not know.",
		Example: "  rouse login assistant\n  rouse login other -- my-agent auth",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return arguments(1, 1)(cmd, args)
		},
		ValidArgsFunction: a.complete(a.configuredAgents),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilSignal(cmd.Context())
			defer stop()
			return a.login(ctx, args[0], args[1:])
		},
	}
}

// configuredAgents is a source that needs no daemon.
func (a *app) configuredAgents(context.Context, *client.Client) []string {
	cfg, err := a.loadConfig(config.LoadWithoutSecrets)
	if err != nil {
		return nil
	}
	return idsOf(cfg.Agents)
}

func (a *app) login(ctx context.Context, id string, argv []string) error {
	cfg, err := a.loadConfig(config.LoadDespiteUnset)
	if err != nil {
		return err
	}
	agent, err := findAgent(cfg, id)
	if err != nil {
		return err
	}
	if !cfg.RunsHere(agent) {
		return fmt.Errorf("%s runs on the node %s; sign in there", agent.ID, agent.Node)
	}
	var program runner.Program
	if len(argv) == 0 {
		if program, err = loginProgram(agent); err != nil {
			return err
		}
		argv = program.With(agent.Launch.Command, program.LoginArgs)
	}
	for name, value := range program.LoginEnv {
		agent.Launch.Env[name] = secret.New(value)
	}
	ws, err := daemon.Workspace(cfg, agent)
	if err != nil {
		return err
	}

	a.note("%s", strings.TrimSpace(fmt.Sprintf("Running `%s` in the agent's home, %s.\n%s", strings.Join(argv, " "), ws.Home(), program.LoginHint)))
	// A program that is cut off leaves the terminal in whatever mode it had set.
	if mode, err := term.GetState(os.Stdin.Fd()); err == nil {
		defer func() { _ = term.Restore(os.Stdin.Fd(), mode) }()
	}
	switch err := ws.Interact(ctx, argv, os.Stdin, a.out, a.errOut); {
	case ctx.Err() != nil:
		return errors.New("the sign-in was interrupted")
	case err != nil:
		return fmt.Errorf("the sign-in failed: %w", program.Advise(err))
	}
	a.note("With the daemon running, `rouse send %s hello --wait` tries the sign-in.", agent.ID)
	return nil
}

func loginProgram(agent config.Agent) (runner.Program, error) {
	program, known := daemon.Program(agent.Launch.Runner)
	switch {
	case known:
		return program, nil
	case len(agent.Launch.Command) == 0:
		return program, fmt.Errorf("%s has no program to sign in to; name the variable that holds its endpoint's key with apiKeyEnv", agent.ID)
	}
	return program, fmt.Errorf("rouse does not know how %s signs in; give the command, as in `rouse login %s -- %[1]s login`", agent.Launch.Command[0], agent.ID)
}
