package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// fullInboxWait keeps a full inbox from turning into a stream of sign-ins.
const fullInboxWait = 30 * time.Second

// These bound the mails that wait for DNS. Past the first, new mail stays in the mailbox.
const (
	maxWaiting   = 1000
	maxDNSWait   = 5 * 24 * time.Hour
	maxRetryTime = time.Minute // spent on them before new mail is looked for
)

// A receiver is an account that also reads its mailbox.
type receiver struct{ *Channel }

// Listen implements [relay.Listener]. No mail that arrives after the first
// call of ready is missed, and none that was there before is answered.
func (c receiver) Listen(ctx context.Context, inbox relay.Inbox, ready func()) error {
	err := c.listen(ctx, inbox, ready)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case refusal.KindOf(err) == refusal.Full:
		return &wake.DeliveryError{Err: fmt.Errorf("mail waits in the mailbox: %w", err), RetryAfter: fullInboxWait}
	case errors.Is(err, errDNS):
		return fmt.Errorf("a mail waits in the mailbox until its signature can be checked: %w", err)
	}
	return fmt.Errorf("IMAP server %s: %w", c.imap.addr, err)
}

func (c *Channel) listen(ctx context.Context, inbox relay.Inbox, ready func()) error {
	s, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	r := &reader{session: s, inbox: inbox, source: Kind + ":" + c.address + "/" + c.mailbox}
	if err := r.resume(ctx); err != nil {
		return err
	}
	ready()
	for {
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		if err := s.wait(); err != nil {
			return fmt.Errorf("waiting for mail: %w", err)
		}
	}
}

// A reader moves mail from a session to an inbox.
type reader struct {
	*session
	inbox  relay.Inbox
	source string
	at     cursor
	noDNS  error // why a mail waits
}

// resume loads the cursor or, on a first start, stores one at the mailbox's end.
func (r *reader) resume(ctx context.Context) error {
	box, err := r.examine()
	if err != nil {
		return err
	}
	stored, err := r.inbox.Cursor(ctx, r.source)
	if err != nil {
		return fmt.Errorf("loading the place in the mailbox: %w", err)
	}
	if stored != "" {
		if err := json.Unmarshal([]byte(stored), &r.at); err != nil {
			return fmt.Errorf("the stored place in the mailbox is damaged: %w", err)
		}
		return nil
	}
	r.at = cursor{Validity: box.UIDValidity}
	if box.NumMessages == 0 {
		r.at.Newest.Time = time.Now().Add(-clockSkew).UTC()
		return r.store(ctx, relay.Arrival{})
	}
	// Several are read, since the very last may be an old mail that was moved here.
	last, err := r.marks(imap.SeqSet{{Start: max(box.NumMessages, 100) - 99, Stop: box.NumMessages}})
	if err != nil {
		return err
	}
	for _, m := range last {
		r.at = r.at.after(m, time.Now())
	}
	return r.store(ctx, relay.Arrival{})
}

// catchUp hands over every mail beyond the cursor. One that waits for DNS holds up no
// other. It is reported at the end, so that the failure shows and all is tried again.
func (r *reader) catchUp(ctx context.Context) error {
	box, err := r.examine()
	if err != nil {
		return err
	}
	if box.UIDValidity != r.at.Validity {
		recent, err := r.list(0, r.at.oldest())
		if err != nil {
			return err
		}
		r.at = r.at.renumbered(box.UIDValidity, recent)
		if err := r.store(ctx, relay.Arrival{}); err != nil {
			return err
		}
	}
	started := time.Now()
	for _, w := range r.at.Waiting {
		if time.Since(started) > maxRetryTime {
			break
		}
		if err := r.take(ctx, w); err != nil {
			return err
		}
	}
	mails, err := r.list(r.at.UID, r.at.Floor.Time)
	if err != nil {
		return err
	}
	for _, m := range mails {
		r.at = r.at.after(m, time.Now())
		if r.at.isOld(m) {
			continue
		}
		if err := r.take(ctx, waitingMail{m, time.Now().UTC()}); err != nil {
			return err
		}
	}
	if len(r.at.Waiting) > 0 {
		return cmp.Or(r.noDNS, errDNS)
	}
	return nil
}

// take hands over one mail, or lists it as waiting.
func (r *reader) take(ctx context.Context, m waitingMail) error {
	raw, found, err := r.download(m.UID)
	if err != nil {
		return err
	}
	var a relay.Arrival
	if found {
		a, err = r.read(ctx, raw, m.Time)
	}
	same := func(w waitingMail) bool { return w.UID == m.UID }
	if err != nil && (ctx.Err() != nil || time.Since(m.Since) < maxDNSWait) {
		if r.noDNS = err; slices.ContainsFunc(r.at.Waiting, same) {
			return nil
		}
		if len(r.at.Waiting) >= maxWaiting {
			return err
		}
		r.at.Waiting = append(r.at.Waiting, m)
		return r.store(ctx, relay.Arrival{})
	}
	r.at.Waiting = slices.DeleteFunc(slices.Clone(r.at.Waiting), same) // catchUp ranges over the old list
	err = r.store(ctx, a)
	if refusal.Final(err) {
		return r.store(ctx, dropped(a.Message, raw, err))
	}
	return err
}

func (r *reader) store(ctx context.Context, a relay.Arrival) error {
	at, err := json.Marshal(r.at)
	if err != nil {
		return err
	}
	a.Source, a.Cursor = r.source, string(at)
	return r.inbox.Receive(ctx, a)
}
