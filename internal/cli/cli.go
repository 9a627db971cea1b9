// Package cli is the rouse command line. The commands that talk to the daemon are
// clients of its API, and have no rules of their own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/cli/console"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

// Main runs the command line and returns its exit status.
func Main() int {
	a := &app{out: os.Stdout, errOut: os.Stderr}
	root := a.root()
	root.SetArgs(shieldText(root, os.Args[1:]))
	cmd, err := root.ExecuteContextC(context.Background())
	defer a.mentionAlerts(cmd)
	if err != nil {
		text := strings.TrimSpace(advice.Spell(a.blameConfig(err)).Error())
		if strings.HasPrefix(text, "unknown command") { // cobra has no type for it
			text += "\n`rouse --help` lists the commands"
		}
		fmt.Fprintln(a.errOut, "rouse:", display.Text(text))
		return 1
	}
	return 0
}

// An app is what all commands share.
type app struct {
	out, errOut io.Writer
	configFlag  string
	json        bool
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "rouse",
		Short: "Wake AI agents on a schedule",
		Long: "rouse wakes AI agents: it puts a prompt in an agent's inbox at a set time, and sends the\n" +
			"answer to whoever asked for it. New here? Try `rouse demo`, then `rouse init`.",
		SilenceUsage: true, SilenceErrors: true,
	}
	versionWanted := root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *versionWanted {
			_, err := fmt.Fprintln(a.out, "rouse", version())
			return err
		}
		return a.console(cmd, args)
	}
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().StringVarP(&a.configFlag, "config", "c", "", "the config `FILE` (default: $ROUSE_CONFIG, ./rouse.yaml, or rouse/rouse.yaml in the user's config folder)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	cobra.EnableCommandSorting = false
	group("Set up",
		a.demoCommand(),
		a.initCommand(),
		a.doctorCommand(),
		a.loginCommand(),
		a.serviceCommand(),
		a.checkCommand(),
		a.versionCommand(),
	)
	group("Run the daemon",
		a.runCommand(),
		a.reloadCommand(),
		a.resyncCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.migrateCommand(),
	)
	group("Schedule",
		a.scheduleCommand(),
		a.schedulesCommand(),
		a.editCommand(),
		a.unscheduleCommand(),
		a.fireCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.nextCommand(),
		a.importCommand(),
		a.exportCommand(),
	)
	group("Talk to agents",
		a.sendCommand(),
		a.stopCommand(),
		a.approvalsCommand(),
		a.approveCommand(),
		a.denyCommand(),
		a.clearCommand(),
		a.forkCommand(),
		a.retryCommand(),
		a.dismissCommand(),
		a.eraseCommand(),
	)
	group("See what happens",
		a.lsCommand(),
		a.historyCommand(),
		a.showCommand(),
		a.treesCommand(),
		a.filesCommand(),
		a.eventsCommand(),
		a.alertsCommand(),
		a.channelsCommand(),
		a.whyCommand(),
		a.planCommand(),
		a.openCommand(),
	)
	group("For an agent, inside a turn", toolCommand(), a.mcpCommand())

	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error { // by default, an unknown topic exits with status 0
		_, _, err := root.Find(topic)
		return err
	}
	return root
}

func (a *app) configFile() (string, error) { return config.Find(a.configFlag, daemon.Catalog()) }

// loadConfig reads the config file with [config.Load] or [config.LoadWithoutSecrets].
func (a *app) loadConfig(load func(string, config.Catalog) (*config.Config, error)) (*config.Config, error) {
	file, err := a.configFile()
	if err != nil {
		return nil, err
	}
	return load(file, daemon.Catalog())
}

// stateDir returns the config's state folder, even if the rest of the config is wrong.
func (a *app) stateDir() (string, error) {
	file, err := a.configFile()
	if err != nil {
		return "", err
	}
	return config.StateDir(file)
}

// connect returns a client of the config's daemon.
func (a *app) connect() (*client.Client, error) {
	stateDir, err := a.stateDir()
	return client.New(stateDir), err
}

// findAgent returns the agent of a config that has an id, in any letter case.
func findAgent(cfg *config.Config, id string) (config.Agent, error) {
	for _, agent := range cfg.Agents {
		if strings.EqualFold(agent.ID, strings.TrimSpace(id)) {
			return agent, nil
		}
	}
	return config.Agent{}, fmt.Errorf("there is no agent %.70q in %s; %s", id, cfg.File, words.Hint(id, idsOf(cfg.Agents)))
}

func idsOf(agents []config.Agent) []string {
	return api.Each(agents, func(agent config.Agent) string { return agent.ID })
}

// blameConfig replaces the error that no daemon runs, if the config is broken and names no stateDir.
// A config that was emptied by mistake points to the default folder, while the daemon still runs in its own.
func (a *app) blameConfig(err error) error {
	if !errors.Is(err, client.ErrNotRunning) {
		return err
	}
	if file, findErr := a.configFile(); findErr != nil || config.NamesStateDir(file) {
		return err
	}
	if _, loadErr := a.loadConfig(config.LoadWithoutSecrets); loadErr != nil {
		return fmt.Errorf("the config is broken and names no stateDir, and no daemon listens in the default one; mend the config:\n%w", loadErr)
	}
	return err
}

// withDaemon makes the RunE of a command that talks to the daemon.
func (a *app) withDaemon(run func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.connect()
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

// daemonNow returns the daemon's time, in its zone.
func daemonNow(ctx context.Context, c *client.Client) (time.Time, error) {
	info, err := c.Info(ctx)
	return info.Now.In(when.ZoneOr(info.TimeZone, info.Now.Location())), err // a host's zone may have no name, and only an offset
}

// console is what `rouse` does with no command.
func (a *app) console(cmd *cobra.Command, args []string) error {
	if a.json || !console.Available() {
		return cmd.Help()
	}
	return a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
		now, err := daemonNow(ctx, c)
		if err != nil {
			return err
		}
		return console.Run(ctx, c, now.Location())
	})(cmd, args)
}
