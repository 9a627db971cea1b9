package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	agent = "demo"

	// pause gives the reader a moment before the next step.
	pause = 500 * time.Millisecond
	// maxStoryTime is far longer than the story takes, so it only ends a story that is stuck.
	maxStoryTime = time.Minute
)

var errNotBooked = errors.New("the agent's last appointment is not pending; if this machine stalled for some seconds, run the demo again")

// A story is one run of the demo. It tells of each step once the daemon has reported it.
type story struct {
	*scratch
	narrator
	seen   api.Event // the last that was read
	record record
}

// Tell runs the demo, and writes what happens to out. It returns the store's
// history, or an error if that contradicts what was written.
func Tell(ctx context.Context, out io.Writer) (_ []api.Turn, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxStoryTime, errors.New("the demo is stuck, and has given up"))
	defer cancel()
	scratch, err := newScratch("story.yaml")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.close()) }()

	s := &story{scratch: scratch, narrator: newNarrator(out)}
	s.prose("This is the real rouse daemon and store, in a scratch folder.\nOnly the model is scripted. It ships a made-up release.")
	for _, scene := range []func(context.Context) error{s.schedule, s.approval, s.crash, s.stranger, s.limit, s.verdict} {
		if err := scene(ctx); err != nil {
			return nil, err
		}
	}
	return s.record.turns, nil
}

func (s *story) schedule(ctx context.Context) error {
	s.heading("1. A schedule wakes the agent, which books its own next turn")
	if err := s.run(ctx); err != nil {
		return err
	}
	const after = "1s"
	s.command("rouse schedule %s --after %s %q", agent, after, shipPrompt)
	if _, err := s.client.AddSchedule(ctx, api.NewSchedule{Agent: agent, Body: shipPrompt, After: after}); err != nil {
		return err
	}
	return s.tellTurn(ctx)
}

func (s *story) approval(ctx context.Context) error {
	s.heading("2. A command waits for your approval")
	if err := s.tellStart(ctx); err != nil {
		return err
	}
	if _, err := s.await(ctx, "approval"); err != nil {
		return err
	}
	requests, err := s.client.Approvals(ctx, agent, false)
	if err != nil {
		return err
	}
	for _, request := range requests {
		s.line(request.AskedAt.Time, alarm, "rouse", "asks you: may it run `%s`?", argumentsOf(request.Input).Command)
		when.Sleep(ctx, 2*pause)
		s.command("rouse approve %d    # or a button in Slack, Telegram or Discord", request.ID)
		s.record.approved = time.Now()
		if _, err := s.client.Approve(ctx, request.ID, api.Approve{}); err != nil {
			return err
		}
	}
	return s.tellEnd(ctx)
}

func (s *story) crash(ctx context.Context) error {
	appointment, err := s.client.Schedule(ctx, agent+"/wake")
	if err != nil {
		return errors.Join(errNotBooked, err)
	}
	s.heading("3. The daemon dies, and the appointment does not")
	s.command("kill -9 %d", s.daemon.PID)
	if err := s.kill(); err != nil {
		return err
	}
	s.record.killed = time.Now()
	s.line(s.record.killed, bad, "daemon", "is dead, with no chance to save anything")

	due := appointment.NextAt.Time
	if !when.Sleep(ctx, time.Until(due)) {
		return context.Cause(ctx)
	}
	s.line(due, faint, "…", "the appointment is due, and nothing is running")
	when.Sleep(ctx, pause)
	s.record.restarted = time.Now()
	if err := s.run(ctx); err != nil {
		return err
	}
	return s.tellTurn(ctx)
}

func (s *story) stranger(ctx context.Context) error {
	when.Sleep(ctx, pause)
	s.heading("4. A stranger fools the model, and still gets none of your files")
	s.command("rouse send %s --trust public %q", agent, strangerPrompt)
	if _, err := s.client.Send(ctx, agent, api.Send{Body: strangerPrompt, Trust: "public"}); err != nil {
		return err
	}
	return s.tellTurn(ctx)
}

func (s *story) limit(ctx context.Context) error {
	when.Sleep(ctx, pause)
	s.heading("5. The provider's usage limit is waited out")
	s.command("rouse fire %s/notes", agent)
	if _, err := s.client.Fire(ctx, agent+"/notes"); err != nil {
		return err
	}
	if err := s.tellTurn(ctx); err != nil {
		return err
	}
	alert, err := s.await(ctx, "alert")
	if err != nil {
		return err
	}
	s.line(alert.Time.Time, alarm, "rouse", "alerts you, and holds the agent until then; no attempt is used")
	return s.tellTurn(ctx)
}

func (s *story) verdict(ctx context.Context) (err error) {
	if s.record.turns, err = s.client.History(ctx, agent, 2*len(expected)); err != nil {
		return err
	}
	if s.record.schedules, err = s.client.Schedules(ctx, agent); err != nil {
		return err
	}
	if err := s.record.check(); err != nil {
		return fmt.Errorf("the demo did not go as told: %w", err)
	}
	s.prose("\n" + good.Styled("✓") + " The history agrees: each message has one answer, none lost and none doubled.")
	return nil
}

func (s *story) run(ctx context.Context) error {
	s.command("rouse run")
	began := time.Now()
	if err := s.start(ctx); err != nil {
		return err
	}
	s.line(began, plain, "daemon", "starts as process %d", s.daemon.PID)
	return nil
}
