package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/richtext"
	"github.com/rouse/rouse/internal/text/when"
)

// statusEvery renews a thread's status before the two minutes that it lasts are over.
const statusEvery = time.Minute

// Format implements [chat.Adapter].
func (*bot) Format(markdown string) (parts []chat.Part) {
	for _, block := range richtext.Format(markdown) {
		parts = append(parts, chat.Part{Text: block.Plain(), Markup: block})
	}
	return parts
}

// Send implements [chat.Adapter]. Slack cannot tell a repeat, so the nonce is the id of the message's block, and a retry looks for that first.
func (b *bot) Send(ctx context.Context, p chat.Post) (ids []string, err error) {
	conversation, err := b.conversation(ctx, p.To.Chat)
	if err != nil {
		return nil, err
	}
	if p.File != nil {
		return b.upload(ctx, conversation, p.To.Thread, *p.File)
	}
	if id, err := b.findPost(ctx, conversation, p); err != nil {
		return nil, err
	} else if id != "" {
		return []string{id}, nil
	}
	block, _ := p.Markup.(richtext.Element)
	block.ID = p.Nonce
	post := func(text string, blocks ...any) error {
		id, err := b.post(ctx, conversation, p.To.Thread, text, blocks)
		if err == nil {
			ids = append(ids, id)
		}
		return err
	}
	buttons := actions(p.Buttons)
	err = post(fmt.Sprintf("%.500s", p.Text), append([]any{block}, buttons...)...) // beside blocks, the text is only the notification
	// Not all limits on blocks are documented.
	if slices.Contains([]string{"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long"}, errorCode(err)) {
		if err = post(p.Text); err == nil && buttons != nil {
			err = post("Approve or deny the request above.", buttons...)
		}
	}
	return ids, err
}

// findPost returns the timestamp of the message that an earlier attempt has made of p, or "".
func (b *bot) findPost(ctx context.Context, conversation string, p chat.Post) (id string, err error) {
	const clockSkew = 5 * time.Minute
	if p.TriedSince.IsZero() {
		return "", nil
	}
	method := "conversations.history"
	if p.To.Thread != "" {
		method = "conversations.replies"
	}
	since := params{"channel": conversation, "ts": p.To.Thread, "oldest": timestampOf(p.TriedSince.Add(-clockSkew))}
	err = walk(ctx, b.call, method, since, func(m message) bool {
		if len(m.Blocks) > 0 && m.Blocks[0].ID == p.Nonce {
			id = m.TS
		}
		return id == ""
	})
	if chat.IsPermanent(err) { // the bot may write where it may not read, and a repeat is better than no answer
		return "", nil
	}
	return id, err
}

// post makes one message, and returns its timestamp. For a preview, Slack would fetch whatever URL a model was led to write.
func (b *bot) post(ctx context.Context, conversation, thread, text string, blocks []any) (string, error) {
	p := params{
		"channel": conversation, "thread_ts": thread, "text": richtext.Escape(text),
		"mrkdwn": "false", "parse": "none", "unfurl_links": "false", "unfurl_media": "false",
	}
	if len(blocks) > 0 {
		p["blocks"] = encode(blocks)
	}
	var made struct {
		TS string `json:"ts"`
	}
	err := b.call(ctx, "chat.postMessage", p, &made)
	return made.TS, err
}

// An object is a JSON object that is sent.
type object map[string]any

// encode returns the JSON of a value that is sure to have one.
func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// actions returns the block that holds buttons, if there are any.
func actions(buttons []chat.Button) []any {
	var elements []object
	for _, button := range buttons {
		e := object{"type": "button", "action_id": button.Value, "value": button.Value, "text": object{"type": "plain_text", "text": button.Label}}
		switch {
		case !button.Approves:
			e["style"] = "danger"
		case elements == nil: // a row has one primary button
			e["style"] = "primary"
		}
		elements = append(elements, e)
	}
	if elements == nil {
		return nil
	}
	return []any{object{"type": "actions", "elements": elements}}
}

// Typing implements [chat.Adapter], and returns when ctx ends. A bot cannot type in Slack.
// A thread has a status for that, and elsewhere the last message that was heard gets a reaction.
func (b *bot) Typing(ctx context.Context, in chat.Place) (time.Duration, error) {
	conversation, err := b.conversation(ctx, in.Chat)
	if err != nil {
		return 0, err
	}
	if in.Thread != "" {
		const method = "assistant.threads.setStatus"
		for working := true; working; working = when.Sleep(ctx, statusEvery) {
			b.tryCall(ctx, method, params{"channel_id": conversation, "thread_ts": in.Thread, "status": "is working…"})
		}
		b.tryCall(ctx, method, params{"channel_id": conversation, "thread_ts": in.Thread, "status": ""})
	} else if ts, heard := b.latest.Load(in.Chat); heard {
		reaction := params{"channel": conversation, "timestamp": ts.(string), "name": "eyes"}
		b.tryCall(ctx, "reactions.add", reaction)
		<-ctx.Done()
		b.tryCall(ctx, "reactions.remove", reaction)
	}
	return 0, nil
}
