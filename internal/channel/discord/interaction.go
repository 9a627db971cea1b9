package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/rouse/rouse/internal/channel/chat"
)

// An interaction is a slash command, or the press of a button.
type interaction struct {
	ID      snowflake `json:"id"`
	Type    int       `json:"type"`
	Token   string    `json:"token"`
	Context int       `json:"context"`
	Server  snowflake `json:"guild_id"`
	Room    snowflake `json:"channel_id"`
	User    user      `json:"user"` // in a direct chat
	Member  struct {
		User user `json:"user"`
	} `json:"member"` // in a server
	Message struct {
		ID snowflake `json:"id"`
	} `json:"message"`
	Data struct {
		Command string `json:"name"`
		Button  string `json:"custom_id"`
	} `json:"data"`
}

// The types of interaction, where one can happen, and the types of answer to one.
const (
	commandGiven  = 2
	buttonPressed = 3

	inServer       = 0
	inDirectChat   = 1
	inOthersChat   = 2 // of people with each other, if one has installed the app for themselves
	answerMessage  = 4
	answerWithEdit = 7
)

func decodeInteraction(raw json.RawMessage) (i interaction, ok bool) {
	ok = json.Unmarshal(raw, &i) == nil && i.Context != inOthersChat && (i.Type == commandGiven || i.Type == buttonPressed)
	if i.Server != 0 {
		i.User = i.Member.User
	}
	return i, ok
}

// interact stores a command or a press, and then ends the wait that the app shows on it.
// Discord takes that answer for three seconds. What comes later has counted all the same.
func (l *listener) interact(ctx context.Context, raw json.RawMessage) error {
	i, ok := decodeInteraction(raw)
	if !ok {
		return nil
	}
	place, err := l.placeOf(ctx, i.Server, i.Room, i.User)
	if err != nil {
		return err
	}
	in := chat.Incoming{Key: l.key(i.ID), Place: place, Direct: i.Server == 0, Sender: i.User.asSender()}
	var line string // for the user alone
	if i.Type == buttonPressed {
		line, err = l.chats.Press(ctx, in, i.Data.Button)
	} else {
		in.Command = i.Data.Command
		line, err = cmp.Or(l.chats.WhyNotObeyed(in), "Received."), l.chats.Receive(ctx, in) // what comes of it is posted in the chat
	}
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, chat.CourtesyTimeout)
	defer cancel()
	answer := func(kind int, data object) error {
		return l.call(ctx, http.MethodPost, fmt.Sprintf("/interactions/%v/%s/callback", i.ID, url.PathEscape(i.Token)), object{"type": kind, "data": data}, nil)
	}
	if noButtons := (object{"components": []object{}}); line != "" {
		_ = answer(answerMessage, object{"content": line, "flags": flagEphemeral})
	} else if answer(answerWithEdit, noButtons) != nil {
		_ = l.call(ctx, http.MethodPatch, fmt.Sprintf("/channels/%v/messages/%v", i.Room, i.Message.ID), noButtons, nil)
	}
	return nil
}

// registerCommands adds those of the slash commands that the app lacks, and leaves its others alone.
// If that fails, they still work as typed text, and the next connection tries again.
func (b *bot) registerCommands(ctx context.Context, app application) {
	if b.hasMenu {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, chat.CourtesyTimeout)
	defer cancel()
	type command struct {
		Name string `json:"name"`
	}
	var registered []command
	path := fmt.Sprintf("/applications/%v/commands", app.ID)
	err := b.get(ctx, path, &registered)
	for _, c := range chat.Commands {
		if err == nil && !slices.Contains(registered, command{c.Name}) {
			err = b.call(ctx, http.MethodPost, path, object{"name": c.Name, "description": c.About, "contexts": []int{inServer, inDirectChat}}, nil)
		}
	}
	b.hasMenu = err == nil
}
