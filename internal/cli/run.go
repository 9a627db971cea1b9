package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/cli/service"
	"github.com/rouse/rouse/internal/daemon"
)

func (a *app) runCommand() *cobra.Command {
	var drain time.Duration
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon in the foreground",
		Long: "Run the daemon in the foreground, logging to standard error. SIGHUP reads the config again.\n" +
			"SIGTERM or Ctrl-C lets running turns end for a while, and a second one cuts them off. A turn\n" +
			"that is cut off is retried at the next start.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context(), drain) },
	}
	cmd.Flags().DurationVar(&drain, "drain", service.Drain, "how long running turns may go on after a signal to stop")
	return cmd
}

func (a *app) run(ctx context.Context, drain time.Duration) error {
	file, err := a.configFile()
	if err != nil {
		return err
	}
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the daemon goes on if the reader of its log has gone
	running, stopWatching := untilSignal(ctx)
	defer stopWatching()

	log := a.logger()
	d, err := daemon.Start(running, daemon.Options{ConfigFile: file, Version: version(), Log: log})
	if err != nil {
		return err
	}
	for running.Err() == nil {
		debug.FreeOSMemory() // reading a large config takes far more memory than running it
		select {
		case <-reload:
			_, _ = d.Reload(running) // Reload logs its own error
		case <-running.Done():
		}
	}

	draining, stopWatching := untilSignal(ctx)
	defer stopWatching()
	log.Info("stopping", "drain", drain, "note", "running turns may go on that long; a second signal cuts them off")
	draining, cancel := context.WithTimeout(draining, drain)
	defer cancel()
	return d.Shutdown(draining)
}

// untilSignal returns a context that ends at Ctrl-C or SIGTERM.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// logger returns the daemon's log. Both handlers quote what could drive a terminal.
func (a *app) logger() *slog.Logger {
	if a.json {
		return slog.New(slog.NewJSONHandler(a.errOut, nil))
	}
	return slog.New(slog.NewTextHandler(a.errOut, nil))
}
