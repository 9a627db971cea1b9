package chat

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A Part is as much of a text as fits one message.
type Part struct {
	Text   string
	Markup any // the adapter's own, if its formatting lies beside the text
}

// A Post is one message to send: a part of a text, or else a file.
type Post struct {
	To Place
	Part
	Buttons []Button
	File    *wake.File
	// Nonce is the same in each attempt at this message, also after a restart. It has 24 letters and digits.
	Nonce string
	// TriedSince is set if an earlier attempt may have made this message, and is then a time before that attempt.
	TriedSince time.Time
}

// firstAttemptWithin is less than the wait before any retry. A delivery that is older may have been tried, here or on another node.
const firstAttemptWithin = 500 * time.Millisecond

// Deliver implements [wake.Channel].
func (c *Channel) Deliver(ctx context.Context, d wake.Delivery) error {
	_, err := c.Post(ctx, relay.Parcel{Delivery: d})
	return err
}

// Post implements [relay.Poster]. A retry in the same process carries on after the last message that the service took.
func (c *Channel) Post(ctx context.Context, d relay.Parcel) (ids []string, err error) {
	to, err := c.find(d.To)
	if err != nil {
		return nil, &wake.DeliveryError{Err: err, Permanent: true}
	}
	c.mu.Lock()
	left, begun := c.unfinished[d.ID]
	delete(c.unfinished, d.ID)
	c.mu.Unlock()
	if !begun {
		left = c.compose(d, to)
	}
	var triedSince time.Time
	if d.Time.Before(c.started) || time.Since(d.Time) > firstAttemptWithin {
		triedSince = d.Time
	}
	for ; len(left) > 0; left, begun = left[1:], true {
		post := left[0]
		post.To = to // the chat may have moved since the last attempt
		post.TriedSince = triedSince
		c.echoes.posted(to.Chat, time.Now()) // before it is sent, since a reply can arrive before the service's response
		made, err := c.send(ctx, post)
		if ids = append(ids, made...); err != nil {
			if begun {
				c.mu.Lock()
				c.unfinished[d.ID] = left
				c.mu.Unlock()
			}
			return ids, err
		}
	}
	return ids, nil
}

// compose returns the messages of a delivery: its text, with any buttons under the whole of it, and then its files.
func (c *Channel) compose(d relay.Parcel, to Place) (posts []Post) {
	text := d.Text
	if chat, _ := c.chat(to.Chat); d.Kind == "answer" && (d.Shared || d.Agent != chat.Agent) {
		text = channel.WithByline(d.Delivery)
	}
	for _, part := range c.adapter.Format(text) {
		posts = append(posts, Post{Part: part})
	}
	if d.Approval != 0 && len(posts) > 0 {
		posts[len(posts)-1].Buttons = buttonsFor(d.Approval)
	}
	for _, f := range d.Files {
		posts = append(posts, Post{File: &f})
	}
	for i := range posts { // with the text, since a byline that has come or gone moves the cuts between the parts
		posts[i].Nonce = nonce(fmt.Sprintln(d.ID, d.Time.Unix(), i, posts[i].Text))
	}
	return posts
}

func nonce(of string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(of))) }

// send sends one message. In place of a file that the service will never take, it sends a line that says so.
// If the chat itself is out of reach, that fails too.
func (c *Channel) send(ctx context.Context, p Post) (ids []string, err error) {
	if p.File != nil && p.File.Size > c.service.MaxUpload {
		err = fmt.Errorf("%s takes at most %d MB", c.service.Title, c.service.MaxUpload>>20)
	} else {
		ids, err = c.adapter.Send(ctx, p)
		if p.File == nil || !IsPermanent(err) {
			return ids, err
		}
	}
	note := fmt.Sprintf("The file %s could not be sent: %s", words.Code(p.File.Name), words.Code(fmt.Sprintf("%.300s", err)))
	return c.adapter.Send(ctx, Post{To: p.To, Part: c.adapter.Format(note)[0], Nonce: nonce(p.Nonce), TriedSince: p.TriedSince})
}

// typingRetry is the wait after the service has failed to show typing.
const typingRetry = 5 * time.Second

// Typing implements [wake.Typist]. It is a courtesy, so failures are not reported.
func (c *Channel) Typing(ctx context.Context, to wake.Address) {
	place, err := c.find(to)
	if err != nil {
		return
	}
	for {
		wait, err := c.adapter.Typing(ctx, place)
		verdict := channel.Verdict(err)
		if err != nil {
			wait = max(typingRetry, verdict.RetryAfter)
		}
		if verdict.Permanent || wait == 0 || !when.Sleep(ctx, wait) {
			return
		}
	}
}
