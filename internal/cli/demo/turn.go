package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
)

// await waits for the next event of a type.
func (s *story) await(ctx context.Context, eventType string) (api.Event, error) {
	err := s.follow(ctx, s.seen.ID, func(u client.Update) bool {
		if u.Event != nil {
			s.seen = *u.Event
		}
		return u.Event != nil && u.Event.Type == eventType
	})
	return s.seen, err
}

// awaitTurn waits for the next event of a type, and returns the turn that it is about.
func (s *story) awaitTurn(ctx context.Context, eventType string) (api.TurnDetail, error) {
	e, err := s.await(ctx, eventType)
	if err != nil {
		return api.TurnDetail{}, err
	}
	return s.client.Turn(ctx, e.Turn)
}

func (s *story) tellTurn(ctx context.Context) error {
	if err := s.tellStart(ctx); err != nil {
		return err
	}
	return s.tellEnd(ctx)
}

// tellStart waits for the next turn to start, and tells what woke the agent.
func (s *story) tellStart(ctx context.Context) error {
	turn, err := s.awaitTurn(ctx, "started")
	for _, m := range turn.Messages {
		if m.Source == "wakeup" {
			s.line(turn.StartedAt.Time, alarm, "wakeup", "%s  %s", display.Text(m.Body), faint.Styled(lateness(turn.StartedAt.Sub(m.DueAt.Time))))
		}
	}
	return err
}

func lateness(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms late", d.Round(time.Millisecond).Milliseconds())
	}
	return fmt.Sprintf("%.1f s late", d.Seconds())
}

// tellEnd waits for the turn to end, and tells of its tool calls and its answer.
func (s *story) tellEnd(ctx context.Context) error {
	turn, err := s.awaitTurn(ctx, "ended")
	if err != nil {
		return err
	}
	transcript, err := s.client.Transcript(ctx, turn.ID, 0, false)
	if err != nil {
		return err
	}
	s.tellCalls(transcript.Steps)
	switch turn.Status {
	case "ok":
		s.line(turn.EndedAt.Time, good, "agent", "%s", display.Text(turn.Answer))
	case "interrupted":
		s.line(turn.EndedAt.Time, bad, "model", "has reached its usage limit, for the next %ds", limitSeconds)
	default:
		return fmt.Errorf("the scripted agent's turn ended as %s: %s", turn.Status, turn.Reason)
	}
	return nil
}

func (s *story) tellCalls(steps []api.Step) {
	var call api.Step
	for _, step := range steps {
		args := argumentsOf(call.Input)
		switch output, _, _ := strings.Cut(step.Text, "\n"); {
		case step.Kind == "call":
			call = step
		case step.Kind != "result":
		case step.Failed:
			s.record.refused = append(s.record.refused, args.Command)
			s.line(step.Time.Time, tool, call.Tool, "%s → %s", args.Command, bad.Styled(display.Text(output)))
		case call.Tool == "shell":
			s.record.ran = append(s.record.ran, step.Time.Time)
			s.line(step.Time.Time, tool, call.Tool, "%s → %s", args.Command, display.Text(output))
		default:
			s.line(step.Time.Time, tool, call.Tool, "in %ds, with the note %q", args.AfterSeconds, args.Note)
		}
	}
}

// arguments are those of the two tools that the model calls: shell and wake_me.
type arguments struct {
	Command      string
	AfterSeconds int
	Note         string
}

func argumentsOf(input string) (args arguments) {
	_ = json.Unmarshal([]byte(input), &args) // the script writes only valid JSON
	return args
}
