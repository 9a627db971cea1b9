package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel/chat"
)

// slashCommand reads a slash command. Its name is the app's to choose, and its text is rouse's command, as in "/rouse stop".
func slashCommand(payload json.RawMessage) chat.Incoming {
	var c struct {
		Text    string `json:"text"`
		User    string `json:"user_id"`
		Name    string `json:"user_name"`
		Channel string `json:"channel_id"`
		Trigger string `json:"trigger_id"`
	}
	_ = json.Unmarshal(payload, &c) // one with no place is passed over
	in := chat.Incoming{
		Key: c.Trigger, Place: chat.Place{Chat: chatOf(c.Channel, c.User)}, Direct: isDirect(c.Channel),
		Sender: chat.Sender{ID: c.User, Name: c.Name}, Command: cmp.Or(strings.TrimSpace(c.Text), "help"),
	}
	if strings.EqualFold(strings.Fields(in.Command)[0], "stop") { // only a stop counts whatever follows it
		in.Command = "stop"
	}
	return in
}

// overtake obeys a typed stop that is held up in its chat's queue, since a thread has no slash commands.
func (l *listener) overtake(m message) {
	in := l.incoming(m.chatID(), m)
	if m.isFromOthers(l.me) && strings.HasPrefix(strings.ToLower(in.Text), commandPrefix+"stop") {
		_ = l.controls.add(func(ctx context.Context) error { // failing that, it is obeyed in its turn
			_, err := l.session.Overtake(ctx, in)
			return err
		})
	}
}

// An interaction is what Slack sends when a button is pressed.
type interaction struct {
	Type    string `json:"type"`
	Trigger string `json:"trigger_id"`
	User    struct {
		ID   string `json:"id"`
		Name string `json:"username"`
	} `json:"user"`
	Channel struct {
		ID string `json:"id"`
	} `json:"channel"`
	Message struct {
		position
		Blocks []object `json:"blocks"`
	} `json:"message"`
	Actions []struct {
		Value string `json:"value"`
	} `json:"actions"`
}

// press stores that a button was pressed. It then takes the buttons away, or tells the one who pressed why it did not count.
func (l *listener) press(ctx context.Context, payload json.RawMessage) error {
	var i interaction
	if _ = json.Unmarshal(payload, &i); i.Type != "block_actions" || i.Channel.ID == "" || len(i.Actions) == 0 {
		return nil
	}
	place := chat.Place{Chat: chatOf(i.Channel.ID, i.User.ID), Thread: i.Message.thread()}
	refused, err := l.session.Press(ctx, chat.Incoming{Key: i.Trigger, Place: place, Sender: chat.Sender{ID: i.User.ID, Name: i.User.Name}}, i.Actions[0].Value)
	if err != nil {
		return err
	}
	if refused != "" {
		l.tryCall(ctx, "chat.postEphemeral", params{"channel": i.Channel.ID, "thread_ts": place.Thread, "user": i.User.ID, "text": refused})
		return nil
	}
	// The text has no address in it, since an update cannot be told to make no preview.
	blocks := slices.DeleteFunc(i.Message.Blocks, func(block object) bool { return block["type"] == "actions" })
	l.tryCall(ctx, "chat.update", params{"channel": i.Channel.ID, "ts": i.Message.TS, "text": "This request has been answered.", "blocks": encode(blocks)})
	return nil
}
