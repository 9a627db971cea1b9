package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/wake"
)

// typingEvery renews the indicator before the ten seconds that it lasts are over.
const typingEvery = 8 * time.Second

// The flags of a message.
const (
	flagNoEmbeds  = 1 << 2 // for a preview, Discord would fetch whatever URL a model was led to write
	flagEphemeral = 1 << 6
)

// Send implements [chat.Adapter]. For some minutes, Discord answers a repeated nonce with the message that it has made already.
func (b *bot) Send(ctx context.Context, p chat.Post) (ids []string, err error) {
	target, err := b.target(ctx, p.To)
	if err != nil {
		return nil, err
	}
	path := "/channels/" + target + "/messages"
	payload := object{"nonce": p.Nonce, "enforce_nonce": true, "allowed_mentions": object{"parse": []string{}}, "flags": flagNoEmbeds}
	var made struct {
		ID snowflake `json:"id"`
	}
	if p.File != nil {
		err = b.upload(ctx, path, payload, *p.File, &made)
	} else {
		if payload["content"] = p.Text; len(p.Buttons) > 0 {
			payload["components"] = []object{buttonRow(p.Buttons)}
		}
		err = b.call(ctx, http.MethodPost, path, payload, &made)
	}
	if err != nil {
		return nil, err
	}
	return []string{made.ID.String()}, nil
}

func buttonRow(buttons []chat.Button) object {
	const typeRow, typeButton, green, red = 1, 2, 3, 4
	var row []object
	for _, button := range buttons {
		style := red
		if button.Approves {
			style = green
		}
		row = append(row, object{"type": typeButton, "style": style, "label": button.Label, "custom_id": button.Value})
	}
	return object{"type": typeRow, "components": row}
}

// Typing implements [chat.Adapter].
func (b *bot) Typing(ctx context.Context, in chat.Place) (time.Duration, error) {
	target, err := b.target(ctx, in)
	if err != nil {
		return 0, err
	}
	return typingEvery, b.call(ctx, http.MethodPost, "/channels/"+target+"/typing", nil, nil)
}

// target returns the id of a place's room. Discord would post to any room that is named as the thread, so its parent is checked.
func (b *bot) target(ctx context.Context, to chat.Place) (string, error) {
	if to.Thread == "" && !slices.Contains(b.cfg.Operators, to.Chat) {
		return to.Chat, nil
	}
	return b.targets.Get(to, func() (string, error) {
		if to.Thread == "" {
			r, err := b.directRoom(ctx, to.Chat)
			return r.ID.String(), err
		}
		r, err := b.room(ctx, to.Thread)
		if err == nil && (r.Thread == nil || r.Parent.String() != to.Chat) {
			err = &wake.DeliveryError{Err: fmt.Errorf("%s is not a thread of the chat %s", to.Thread, to.Chat), Permanent: true}
		}
		return r.ID.String(), err
	})
}

// upload streams a file as a message.
func (b *bot) upload(ctx context.Context, path string, payload object, f wake.File, result any) error {
	payload["attachments"] = []object{{"id": "0", "filename": f.Name}}
	encoded, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	return chat.Upload(ctx, object{"payload_json": string(encoded)}, "files[0]", f, func(contentType string, body io.Reader) error {
		return b.exchange(ctx, http.MethodPost, path, contentType, body, result)
	})
}

// file returns an attachment as a file that is downloaded when it is opened. Its URL is signed, so the token does not go there.
func (b *bot) file(a attachment) wake.File {
	return wake.File{Name: a.name(), Size: a.Size, Open: func(ctx context.Context) (io.ReadCloser, error) {
		content, _, err := b.client.Download(ctx, chat.Request{URL: a.URL, Header: http.Header{"User-Agent": {userAgent}}}, http.StatusNotFound)
		return content, err
	}}
}
