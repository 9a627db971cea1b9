package chat

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/wake"
)

// A Button answers a request for approval. Its Value has at most 32 bytes, and comes back in [Session.Press].
type Button struct {
	Label, Value string
	Approves     bool // for a service that colours buttons
}

var choices = []struct {
	name, label     string
	approve, always bool
}{
	{"approve", "Approve", true, false},
	{"always", "Always approve", true, true},
	{"deny", "Deny", false, false},
}

func buttonsFor(approval int64) (buttons []Button) {
	for _, choice := range choices {
		buttons = append(buttons, Button{Label: choice.label, Value: fmt.Sprintf("%s:%d", choice.name, approval), Approves: choice.approve})
	}
	return buttons
}

func parseButton(value string) *wake.Decision {
	name, number, _ := strings.Cut(value, ":")
	approval, err := strconv.ParseInt(number, 10, 64)
	for _, choice := range choices {
		if err == nil && approval > 0 && choice.name == name {
			return &wake.Decision{Approval: approval, Approve: choice.approve, Always: choice.always}
		}
	}
	return nil
}

// Press stores that a button was pressed. It uses only the Key, Source, Cursor, Place and Sender of in.
//
// If the press counts, the adapter takes the buttons off their message; rouse itself
// says in the chat what came of it. Otherwise refused says why not, and only the person who pressed should see it.
func (s *Session) Press(ctx context.Context, in Incoming, value string) (refused string, err error) {
	open, err := s.openBursts(ctx, in.Source)
	if err != nil {
		return "", err
	}
	a := relay.Arrival{Message: s.channel.envelope(in), Source: in.Source, Cursor: joinCursor(in.Cursor, open)}
	switch decision := parseButton(value); {
	case a.Message.Trust != wake.Operator:
		a.Dropped, refused = "someone who is not an operator here pressed a button", "Only an operator can answer this."
	case decision == nil:
		a.Dropped, refused = "a button was pressed that rouse did not make", "rouse does not know this button."
	default:
		a.Decision = decision
	}
	return refused, s.store(ctx, a)
}
