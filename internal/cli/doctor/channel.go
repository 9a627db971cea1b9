package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config"
)

func (e *exam) channels() (checks []check) {
	byKind := func(a, b config.Channel) int { return cmp.Compare(a.Kind, b.Kind) }
	for _, configured := range slices.SortedFunc(slices.Values(e.cfg.Channels), byKind) {
		for _, c := range configured.Checks {
			checks = append(checks, func(ctx context.Context) []Finding { return e.channel(ctx, c) })
		}
	}
	return append(checks, e.alerts)
}

// channel runs one check of a channel. It skips one whose secret is not set.
func (e *exam) channel(ctx context.Context, c channel.Check) []Finding {
	if slices.ContainsFunc(c.Secrets, config.IsUnset) {
		return found(c.Name, Warning, "%v", errUnset)
	}
	if c.Probe != nil {
		err := e.try(ctx, c.Probe)
		if _, ok := errors.AsType[channel.Caution](err); ok {
			return found(c.Name, Warning, "%v", err)
		} else if err != nil {
			return found(c.Name, Broken, "%v", err)
		}
	}
	if c.Warning {
		return found(c.Name, Warning, "%s", c.Message)
	}
	return found(c.Name, OK, "%s", c.Message)
}

// alerts warns if the config leaves alerts unsent by default, though one of its channels could carry them.
func (e *exam) alerts(context.Context) []Finding {
	for _, c := range slices.Backward(e.cfg.Channels) {
		if c.Operator != "" && !e.cfg.AlertsChosen && e.cfg.Alerts.Local() {
			return found("alerts", Warning, "they go to %s, so you hear of a failed job or a spent limit only when you look\n"+
				"To have them sent, write `alerts: %s` in the config; to leave it so, `alerts: cli`.", e.cfg.Alerts, c.Operator)
		}
	}
	return nil
}
