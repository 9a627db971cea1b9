package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/cli/service"
	"github.com/rouse/rouse/internal/config"
)

func (a *app) serviceCommand() *cobra.Command {
	var s service.Service
	var printOnly, force bool
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Write a systemd or launchd unit that keeps the daemon running",
		Long: "Write a unit that keeps the daemon running as your user, and print the commands that start it. Run\n" +
			"this in a shell where `rouse doctor` passes: the unit takes its PATH, and the variables that the\n" +
			"config names are saved in a private file beside the store, never in the unit.",
		Args: arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.loadConfig(config.LoadDespiteUnset)
			if err != nil {
				return err
			}
			s.Config, s.StateDir, s.Variables = cfg.File, cfg.StateDir, cfg.Variables()
			s.Postgres = cfg.Database.Reveal() != ""
			if s.Program, err = service.Program(); err != nil {
				return err
			}
			unit, err := s.Unit()
			if err != nil {
				return err
			}
			if warning := service.PrivacyWarning(s.Manager, cfg); warning != "" {
				a.note("%s", warning)
			}
			if printOnly {
				return a.show(unit, unit.Text)
			}
			return a.writeService(s, unit, force)
		},
	}
	cmd.Flags().StringVar(&s.Name, "name", "rouse", "the service's `NAME`")
	cmd.Flags().StringVar(&s.Manager, "manager", service.DefaultManager(), "the service `MANAGER`: systemd or launchd")
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the unit, and write nothing")
	cmd.Flags().BoolVar(&force, "force", false, "replace a unit that differs")
	return cmd
}

func (a *app) writeService(s service.Service, unit service.Unit, force bool) error {
	if err := unit.Write(force); err != nil {
		return err
	}
	secrets, err := s.SaveSecrets()
	if err != nil {
		return err
	}
	text := "Wrote " + unit.File + ".\n"
	tell := func(format string, names []string) {
		if len(names) > 0 {
			text += fmt.Sprintf(format+"\n", strings.Join(names, ", "), secrets.File)
		}
	}
	tell("Saved %s in %s, which only you can read.", secrets.Saved)
	tell("Left %s unchanged in %s; edit it if this shell's value is newer.", secrets.Differ)
	tell("The daemon will not start without %s: add NAME=\"value\" to %s.", secrets.Missing)
	text += "\nStop any `rouse run` of yours, and start the service:\n  " + strings.Join(unit.Start, "\n  ") + "\nIts log:\n  " + unit.Log
	return a.show(struct {
		service.Unit
		service.Secrets
	}{unit, secrets}, text)
}
