package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/cli/doctor"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) doctorCommand() *cobra.Command {
	var timeout time.Duration
	var callModels bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try all that the config depends on, and say how to mend it",
		Long: "Check the config, the zone, the store, the daemon, each agent's sandbox, program and key, and the\n" +
			"channels' sign-ins. It calls no model and sends no message. The exit status is 1 if something is broken.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return usageError(cmd, errors.New("--timeout must be above zero"))
			}
			report := doctor.Examine(cmd.Context(), doctor.Options{ConfigFlag: a.configFlag, Version: version(), Timeout: timeout, CallModels: callModels})
			if broken := report.Count(doctor.Broken); broken > 0 {
				return errors.Join(a.show(report, report.String()), fmt.Errorf("%s failed", words.Count(broken, "check")))
			}
			return a.show(report, report.String()+"\nNothing is broken.")
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long each program and server may take")
	cmd.Flags().BoolVar(&callModels, "call-models", false, "also send one short message to each model that the config names, and connect to the other agents' providers")
	return cmd
}
