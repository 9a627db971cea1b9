package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// A mail is fetched in pieces, up to a size that providers seldom take.
const (
	pieceSize   = 4 << 20
	maxDownload = 64 << 20
)

// A session is a connection to the IMAP server, signed in. It never asks for
// ENVELOPE or BODYSTRUCTURE, through which a malformed mail could break it.
type session struct {
	*Channel
	client  *imapclient.Client
	ctx     context.Context
	hangUp  context.CancelCauseFunc
	changed chan struct{} // the server has announced mail
}

// connect returns a session that lasts until ctx ends or it is closed.
func (c *Channel) connect(ctx context.Context) (*session, error) {
	s, err := c.signInIMAP(ctx)
	if err != nil {
		return nil, err
	}
	// Some servers, such as NetEase's, open no mailbox for a client that has not said who it is.
	err = s.exchange(func() (err error) {
		if s.client.Caps().Has(imap.CapID) {
			_, err = s.client.ID(&imap.IDData{Name: "rouse"}).Wait()
		}
		return err
	})
	if _, refused := errors.AsType[*imap.Error](err); err != nil && !refused {
		s.close() // go-imap hangs up on some valid answers, such as one with a NIL in it
		return c.signInIMAP(ctx)
	}
	return s, nil
}

func (c *Channel) signInIMAP(ctx context.Context) (*session, error) {
	credential, err := c.credential(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{Channel: c, changed: make(chan struct{}, 1)}
	s.ctx, s.hangUp = context.WithCancelCause(ctx)
	if err := s.exchange(s.dial); err != nil {
		s.close()
		return nil, connectError(err)
	}
	err = s.exchange(func() error {
		if !credential.oauth {
			return s.client.Login(credential.username, credential.secret.Reveal()).Wait()
		}
		return s.client.Authenticate(credential.mechanism(func(name string) bool { return s.client.Caps().Has(imap.AuthCap(name)) }))
	})
	if err != nil {
		s.close()
		return nil, credential.refused(err)
	}
	return s, nil
}

func (s *session) dial() error {
	conn, err := s.imap.dial(s.ctx)
	if err != nil {
		return err
	}
	options := &imapclient.Options{
		TLSConfig:             s.imap.tls,
		UnilateralDataHandler: &imapclient.UnilateralDataHandler{Mailbox: s.announce},
	}
	if !s.imap.implicit {
		s.client, err = imapclient.NewStartTLS(conn, options)
		return err
	}
	s.client = imapclient.New(conn, options)
	return s.client.WaitGreeting()
}

func (s *session) announce(data *imapclient.UnilateralDataMailbox) {
	if data.NumMessages == nil {
		return
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *session) close() {
	s.hangUp(nil)
	if s.client != nil {
		_ = s.client.Close()
	}
}

// exchange runs f, and hangs up on a server that keeps it waiting.
func (s *session) exchange(f func() error) error {
	watchdog := time.AfterFunc(s.timeout, func() { s.hangUp(fmt.Errorf("no answer for %s", s.timeout)) })
	defer watchdog.Stop()
	err := f()
	if err != nil && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return err
}

// examine opens the mailbox, read-only, as it is now.
func (s *session) examine() (box *imap.SelectData, err error) {
	err = s.exchange(func() error {
		box, err = s.client.Select(s.mailbox, &imap.SelectOptions{ReadOnly: true}).Wait()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("opening the mailbox %q: %w", s.mailbox, err)
	}
	return box, nil
}

// list returns the mails above a UID, in order, leaving out most of those that
// arrived before since.
func (s *session) list(above imap.UID, since time.Time) ([]mark, error) {
	criteria := &imap.SearchCriteria{UID: []imap.UIDSet{{{Start: above + 1}}}}
	if !since.IsZero() {
		criteria.Since = since.AddDate(0, 0, -2) // SINCE counts days, in a zone of the server's choice
	}
	var found *imap.SearchData
	err := s.exchange(func() (err error) {
		found, err = s.client.UIDSearch(criteria, nil).Wait()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("looking for mail: %w", err)
	}
	// The range N:* holds the last mail even when its UID is below N.
	uids := slices.DeleteFunc(found.AllUIDs(), func(uid imap.UID) bool { return uid <= above })
	var all []mark
	for batch := range slices.Chunk(uids, 500) {
		marks, err := s.marks(imap.UIDSetNum(batch...))
		if err != nil {
			return nil, err
		}
		all = append(all, marks...)
	}
	slices.SortFunc(all, byUID)
	return all, nil
}

func (s *session) marks(set imap.NumSet) ([]mark, error) {
	mails, err := s.fetch(set, &imap.FetchItemBodySection{
		Peek: true, Specifier: imap.PartSpecifierHeader, HeaderFields: []string{"Message-ID", "Date"},
		Partial: &imap.SectionPartial{Size: 1024},
	})
	var marks []mark
	for _, m := range mails {
		marks = append(marks, mark{Time: m.InternalDate.UTC(), UID: m.UID, ID: digest(m.BodySection[0].Bytes)})
	}
	return marks, err
}

// download returns a mail, and whether it is still there. Of one that will be
// dropped whatever it holds, it returns only the first piece.
func (s *session) download(uid imap.UID) (raw []byte, found bool, err error) {
	var pieces [][]byte
	for offset := int64(0); offset < maxDownload; offset += pieceSize {
		mails, err := s.fetch(imap.UIDSetNum(uid),
			&imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Offset: offset, Size: pieceSize}})
		if len(mails) == 0 {
			return nil, false, err
		}
		piece := mails[0].BodySection[0].Bytes
		if pieces = append(pieces, piece); len(piece) != pieceSize || !s.mayStartTurn(pieces[0]) {
			break
		}
	}
	return slices.Concat(pieces...), true, nil
}

func (s *session) mayStartTurn(start []byte) bool {
	h, _, address, err := author(start)
	return err == nil && s.checkSender(h, address) == nil
}

func (s *session) fetch(set imap.NumSet, section *imap.FetchItemBodySection) (mails []*imapclient.FetchMessageBuffer, err error) {
	options := &imap.FetchOptions{UID: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{section}}
	err = s.exchange(func() error {
		mails, err = s.client.Fetch(set, options).Collect()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("fetching mail: %w", err)
	}
	// The server may add a line about flags that another program changed. If it
	// stands in place of a mail, going on would skip that mail.
	if slices.ContainsFunc(mails, func(m *imapclient.FetchMessageBuffer) bool { return len(m.BodySection) == 0 }) {
		return nil, errors.New("fetching mail: the mailbox changed meanwhile")
	}
	return mails, nil
}

// wait returns when it is time to look for mail again.
func (s *session) wait() error {
	var idle *imapclient.IdleCommand
	err := s.exchange(func() (err error) {
		if s.client.Caps().Has(imap.CapIdle) {
			idle, err = s.client.Idle()
		}
		return err
	})
	if err != nil {
		return err
	}
	if idle == nil {
		s.pause(s.poll)
		return nil
	}
	s.pause(s.renew)
	return s.exchange(func() error {
		if err := idle.Close(); err != nil {
			return err
		}
		return idle.Wait()
	})
}

func (s *session) pause(maxWait time.Duration) {
	select {
	case <-s.changed:
	case <-s.client.Closed():
	case <-time.After(maxWait):
	}
}

func (c *Channel) probeIMAP(ctx context.Context) error {
	s, err := c.connect(ctx)
	if err == nil {
		defer s.close()
		_, err = s.examine()
	}
	if err != nil {
		return fmt.Errorf("IMAP server %s: %w", c.imap.addr, err)
	}
	return nil
}
