package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
)

// scopes are those of the bot token. Without a vital one, not even a direct chat works.
var scopes = []struct {
	name, use string
	vital     bool
}{
	{"chat:write", "to answer", true},
	{"im:write", "to open a direct chat", true},
	{"im:history", "to hear direct chats", true},
	{"channels:history", "to hear public channels", false},
	{"groups:history", "to hear private channels", false},
	{"mpim:history", "to hear group chats", false},
	{"files:read", "to fetch files", false},
	{"files:write", "to send files", false},
	{"reactions:write", "to show that it is at work", false},
	{"users:read", "to learn names", false},
	{"commands", "for its slash command", false},
}

// Probe implements [chat.Adapter]. It asks for a socket and does not open it, which would take events from a daemon that is running.
func (b *bot) Probe(ctx context.Context) error {
	header, err := b.callAs(ctx, b.botToken, "auth.test", nil, nil)
	if err == nil {
		_, _, err = b.socketURL(ctx)
	}
	if err != nil {
		return err
	}
	granted := strings.Fields(strings.ReplaceAll(header.Get("X-OAuth-Scopes"), ",", " "))
	var missing []string
	vital := false
	for _, scope := range scopes {
		if !slices.Contains(granted, scope.name) {
			missing, vital = append(missing, scope.name+" ("+scope.use+")"), vital || scope.vital
		}
	}
	lack := "the bot lacks " + strings.Join(missing, ", ") + "\nAdd each under OAuth & Permissions, and install the app again."
	if vital {
		return errors.New(lack)
	}
	for _, id := range b.cfg.Operators {
		if errorCode(b.call(ctx, "users.info", params{"user": id}, nil)) == "user_not_found" {
			return fmt.Errorf("the workspace has no member %s; check %s", id, b.cfg.Key("operators"))
		}
	}
	if missing != nil {
		return channel.Caution(lack)
	}
	return nil
}

// ProbeChat implements [chat.Adapter]. Only a member with the right scope can read a channel's history.
func (b *bot) ProbeChat(ctx context.Context, listed chat.Chat) error {
	return b.call(ctx, "conversations.history", params{"channel": listed.ID, "limit": "1"}, nil)
}
