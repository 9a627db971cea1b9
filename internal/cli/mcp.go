package cli

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/host/mcpserver"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/runner/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var operator bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the agent's tools over MCP, or with --operator your own",
		Long: "Serve MCP on standard input and output. Inside a turn, that is the agent's tools. With --operator it is\n" +
			"for your own interactive agent, which can then add, list, edit, fire and explain schedules as you can.",
		Example: "  claude mcp add --scope user rouse -- rouse mcp --operator -c ~/rouse/rouse.yaml",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if operator && os.Getenv("ROUSE_AGENT") != "" {
				return errors.New("--operator is not for an agent that rouse runs, which has rouse's tools already")
			}
			if operator {
				return a.serveOperator(cmd.Context(), cmd.Root())
			}
			dir, err := turndir.FromEnv()
			if err != nil {
				return err
			}
			return mcp.Serve(cmd.Context(), dir, cmd.Root().Version)
		},
	}
	cmd.Flags().BoolVar(&operator, "operator", false, "serve the operator's commands, as a client of the daemon")
	// These two serve the config key mcpServers. The daemon runs them inside the agent's sandbox.
	cmd.AddCommand(&cobra.Command{
		Use: "relay FILE NAME", Hidden: true, Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := mcpserver.Read(args[0], args[1])
			if err != nil {
				return err
			}
			return mcp.Relay(cmd.Context(), server, cmd.Root().Version)
		},
	}, &cobra.Command{
		Use: "try TIMEOUT FILE NAME...", Hidden: true, Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			timeout, err := time.ParseDuration(args[0])
			if err != nil {
				return err
			}
			return json.NewEncoder(a.out).Encode(mcp.Try(cmd.Context(), args[1], args[2:], timeout, cmd.Root().Version))
		},
	})
	return cmd
}
