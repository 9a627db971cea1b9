package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// check finds what is wrong with a setup, apart from its agents.
func (s *Setup) check() error {
	if s.Concurrency < 0 || s.Retention < 0 {
		return errors.New("the concurrency and the retention cannot be negative")
	}
	if _, err := when.Zone(s.Zone.String()); err != nil || s.Zone.String() == "" {
		return fmt.Errorf("the time zone %q has no IANA name, by which schedules are stored; set the time zone to one such as Europe/Berlin", s.Zone)
	}
	for kind, c := range s.Channels {
		switch to, err := inbox.ParseAddress(kind + ":name"); {
		case err != nil, to.Kind() != kind, to.Local():
			return fmt.Errorf("%.40q cannot be a kind of channel; use lower-case letters and digits, and none of cli, cron and chat", kind)
		case c == nil:
			return fmt.Errorf("the channel of the kind %q is nil", kind)
		}
	}
	return nil
}

func checkAgent(agent wake.Agent) error {
	switch id, err := schedule.ParseName(agent.ID); {
	case err != nil:
		return err
	case id != agent.ID:
		return fmt.Errorf("an id has no blanks, and its accents are composed; write %+q", id)
	case agent.RenamedFrom == agent.ID:
		return errors.New("RenamedFrom is its own id")
	case agent.Parallel < 0:
		return errors.New("its Parallel is negative; leave it zero for one turn at a time")
	case agent.Runner == nil:
		return errors.New("it has no runner")
	}
	for _, g := range []*wake.Grants{agent.Grants, agent.ScheduledGrants, agent.ParticipantGrants, agent.PublicGrants} {
		if g != nil && g.Schedule != "" && g.Schedule != wake.Durable && g.Schedule != wake.Ephemeral {
			return fmt.Errorf("the grant Schedule is %.40q; it is wake.Durable, wake.Ephemeral, or empty for none", g.Schedule)
		}
	}
	if _, err := when.Zone(cmp.Or(agent.TimeZone, "UTC")); err != nil {
		return err
	}
	_, err := when.ParseHours(agent.QuietHours)
	return errors.Join(err, inbox.CheckLimits(agent.Limits))
}
