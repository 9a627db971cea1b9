package turn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// received returns the files of the turn's messages: all in their order, and by the id of their message.
func (r *Running) received(ctx context.Context) (all []wake.File, byMessage map[int64][]wake.File, err error) {
	if r.claim.Batch.Scheduled() { // only people send files
		return nil, nil, nil
	}
	var stored []inbox.File
	err = r.retryStore(ctx, func() (err error) {
		stored, err = r.env.History.MessageFiles(ctx, r.claim.Batch.IDs()...)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	byMessage = map[int64][]wake.File{}
	for _, s := range stored {
		f := r.env.History.Content(s)
		if runner, ok := r.claim.Agent.Runner.(wake.FileRunner); ok {
			f.Path = filepath.Join(runner.FileDir(r.claim.Conversation), strconv.FormatInt(s.ID, 10), s.Name)
			if err := r.place(ctx, f); err != nil {
				return nil, nil, fmt.Errorf("put a file where the agent can read it: %w", err)
			}
		}
		byMessage[s.Message] = append(byMessage[s.Message], f)
	}
	for _, m := range r.claim.Batch {
		all = append(all, byMessage[m.ID]...)
	}
	return all, byMessage, nil
}

// place writes a file at its path, in a folder of its own. A failure of the store is retried, and a failure of the disk is not.
func (r *Running) place(ctx context.Context, f wake.File) error {
	dir := filepath.Dir(f.Path)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	to, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	content, err := f.Open(ctx)
	if err == nil {
		defer content.Close()
		_, err = io.Copy(to, retryingReader{r, ctx, content})
	}
	return errors.Join(err, to.Close())
}

// A retryingReader repeats each read of a stored file through an outage of the store.
type retryingReader struct {
	turn    *Running
	ctx     context.Context
	content io.Reader
}

func (p retryingReader) Read(into []byte) (n int, end error) {
	err := p.turn.retryStore(p.ctx, func() error {
		if n, end = p.content.Read(into); errors.Is(end, io.EOF) {
			return nil
		}
		return end
	})
	if err != nil {
		return n, err
	}
	return n, end
}

// attach scrubs a file, and stores it in a slot of the answer's files, in place of any file in that slot.
func (r *Running) attach(ctx context.Context, slot int, f wake.File) error {
	if slot >= wake.MaxFiles {
		return inbox.ErrManyFiles
	}
	var added inbox.File
	var refused error
	err := r.retryStore(ctx, func() error {
		if added, refused = r.env.Store.AddFile(ctx, r.claim.Agent.ID, r.claim.Batch.ByGuest(), r.redacted(f)); refusal.Final(refused) {
			return nil
		}
		return refused
	})
	switch {
	case err != nil:
		return err
	case refused != nil:
		return refused
	case added.Size == 0:
		r.env.Store.DiscardFiles(ctx, added)
		return tools.ErrEmptyFile
	}
	var replaced []inbox.File
	r.note(func(o *settle.Outcome) {
		if slot < len(o.Files) {
			replaced, o.Files[slot] = []inbox.File{o.Files[slot]}, added
		} else {
			o.Files = append(o.Files, added)
		}
	})
	r.env.Store.DiscardFiles(ctx, replaced...)
	return nil
}

// attachAll adds files to the answer once the runner has returned. The model
// can no longer be told of one that is left out, so the answer says it.
func (r *Running) attachAll(ctx context.Context, files ...[]wake.File) error {
	for _, f := range slices.Concat(files...) {
		var slot int
		r.note(func(o *settle.Outcome) { slot = len(o.Files) })
		err := r.attach(ctx, slot, f)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			r.note(func(o *settle.Outcome) {
				o.LeftOut = append(o.LeftOut, settle.LeftOut{Name: inbox.FileName(r.scrub(f.Name)), Why: whyLeftOut(err)})
			})
		}
		if errors.Is(err, inbox.ErrManyFiles) {
			break
		}
	}
	return nil
}

// whyLeftOut words a failure for the answer's readers, who may be guests.
func whyLeftOut(err error) string {
	if errors.Is(err, refusal.TooLarge) || errors.Is(err, tools.ErrEmptyFile) {
		return err.Error()
	}
	return "it could not be read"
}

// redacted returns a file with the secrets taken out of its name and its content.
func (r *Running) redacted(f wake.File) wake.File {
	if open := f.Open; open != nil {
		f.Open = func(ctx context.Context) (io.ReadCloser, error) {
			content, err := open(ctx)
			return &redactingReader{ReadCloser: content, redactor: redactor{secrets: r.said.secrets}}, err
		}
	}
	f.Name = r.scrub(f.Name)
	return f
}
