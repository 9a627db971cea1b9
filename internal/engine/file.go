package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A channel waits while its message's files are fetched, so these bound that for one message.
const (
	fetchPatience = 10 * time.Minute // for a service or a network that is down
	fetchTimeout  = 15 * time.Minute
)

var (
	fetchBackoff = when.Backoff{First: time.Second, Factor: 4, Max: 30 * time.Second}
	errSlowFetch = fmt.Errorf("the message's files took more than %s", when.Span(fetchTimeout))
)

// receiveWith calls add to store an arrival's files, and then stores the arrival. It skips add for a repeated arrival.
func (e *Engine) receiveWith(ctx context.Context, a store.Arrival, add func(*store.Arrival) error) (id int64, err error) {
	a.Message.Steer = false // a turn gets its files as it begins
	defer func() { e.store.DiscardFiles(ctx, a.Files...) }()
	seen, err := e.store.Seen(ctx, a)
	if err == nil && !seen {
		err = add(&a)
	}
	if err != nil {
		return 0, err
	}
	return e.store.Receive(ctx, a)
}

func (e *Engine) addFile(ctx context.Context, a *store.Arrival, f wake.File) error {
	if len(a.Files) == wake.MaxFiles {
		return inbox.ErrManyFiles
	}
	added, err := e.store.AddFile(ctx, a.Message.Agent, a.Message.ByGuest(), f)
	if err == nil {
		a.Files = append(a.Files, added)
	}
	return err
}

// addAll stores the files of a sender who waits for the result. One bad file refuses the whole message.
func (e *Engine) addAll(ctx context.Context, a *store.Arrival, files iter.Seq2[wake.File, error]) error {
	for f, err := range files {
		if err != nil {
			return err
		}
		if err = e.addFile(ctx, a, f); refusal.Final(err) {
			return refusal.Field("file", fmt.Errorf("the message was not sent, because of the file %s: %w", inbox.FileName(f.Name), err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// fetchAll stores the files that a channel has received. It leaves out any that it cannot fetch, and says so in the message. It
// fails only if the store does, or ctx ends.
func (e *Engine) fetchAll(ctx context.Context, a *store.Arrival, files []wake.File) error {
	const maxNamed, maxReason = 2 * wake.MaxFiles, 300
	fetching, cancel := context.WithTimeoutCause(ctx, fetchTimeout, errSlowFetch)
	defer cancel()
	waiting, stopWaiting := context.WithTimeout(ctx, fetchPatience)
	defer stopWaiting()
	var notes []string
	for i, f := range files {
		if i == maxNamed {
			notes = append(notes, fmt.Sprintf("Left out as well: %s.", words.Count(len(files)-i, "more file")))
			break
		}
		err := e.addFile(ctx, a, openedWith(fetching, f))
		for failures := 1; f.Open != nil && isTemporary(err) && when.Sleep(waiting, retryWait(err, failures)); failures++ {
			err = e.addFile(ctx, a, openedWith(fetching, f))
		}
		if ctx.Err() != nil || err != nil && !refusal.Final(err) {
			return cmp.Or(context.Cause(ctx), err)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("The file %s was left out: %s.", inbox.FileName(f.Name), words.Shorten(words.Valid(e.Scrub(err.Error())), maxReason)))
		}
	}
	if notes != nil {
		a.Message.Enclosed = strings.TrimSpace(a.Message.Enclosed + "\n\n" + strings.Join(notes, "\n"))
	}
	return nil
}

// openedWith returns f with ctx bound to its Open. The time limit then covers the download, and not the writes to the store.
func openedWith(ctx context.Context, f wake.File) wake.File {
	if open := f.Open; open != nil {
		f.Open = func(context.Context) (io.ReadCloser, error) {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			return open(ctx)
		}
	}
	return f
}

// isTemporary reports whether a file could not be read, and its channel did not mark the failure as permanent.
func isTemporary(err error) bool {
	said, _ := errors.AsType[*wake.DeliveryError](err)
	return refusal.KindOf(err) == refusal.Invalid && (said == nil || !said.Permanent)
}

func retryWait(err error, failures int) time.Duration {
	if said, ok := errors.AsType[*wake.DeliveryError](err); ok && said.RetryAfter > 0 {
		return min(said.RetryAfter, fetchBackoff.Max)
	}
	return fetchBackoff.After(failures)
}
