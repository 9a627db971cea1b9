package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/wake"
)

// A checkpoint is where a context stood before a turn.
type checkpoint struct {
	conversation wake.Conversation
	session      sdk.SessionId
	isNew        bool   // the turn was the session's first
	size         int64  // of the journal, or -1 if there was none
	stored       []byte // the turn's [wake.Reply.Context]
}

func (r *Runner) checkpoint(c wake.Conversation, s *session) *checkpoint {
	at := &checkpoint{conversation: c, session: s.id, isNew: s.isNew, size: -1}
	_ = r.withJournal(at.conversation, at.session, func(root *os.Root, name string) error { // without a journal, the turn cannot be taken back
		info, err := root.Stat(name)
		if err == nil {
			at.size = info.Size()
		}
		return err
	})
	return at
}

// Rewind implements [wake.Rewinder]. It ends the process, which holds the history in memory too.
func (r *Runner) Rewind(_ context.Context, c wake.Conversation) ([]byte, error) {
	at := r.latest.Take(c)
	if at == nil {
		return nil, errors.ErrUnsupported
	}
	return r.takeBack(at, false)
}

// takeBack returns a context to a checkpoint, and returns what to store for it. Unless
// force is set, it keeps a turn in which the agent wrote a summary, since the next turn would pay for another.
func (r *Runner) takeBack(at *checkpoint, force bool) ([]byte, error) {
	if at.isNew { // dropping the whole session needs no journal, so it works with any agent
		err := r.Forget(at.conversation)
		_ = r.withJournal(at.conversation, at.session, (*os.Root).Remove) // at worst an unused file is left
		return []byte{}, err
	}
	if at.size < 0 {
		return nil, errors.ErrUnsupported
	}
	r.pool.Forget(at.conversation)
	err := r.withJournal(at.conversation, at.session, func(root *os.Root, name string) error {
		f, err := root.OpenFile(name, os.O_RDWR|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return errors.Join(r.profile.journal.cut(f, at.size, force), f.Close())
	})
	if err != nil {
		return nil, fmt.Errorf("take the turn out of %s's history: %w", r.profile.label(), err)
	}
	return at.stored, nil
}
