package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	attemptTimeout = 2 * time.Minute
	maxRetryAfter  = 24 * time.Hour // the longest wait that a service can ask for

	// A delivery is alerted, and later given up, once it has both failed this often
	// and waited this long. So neither a rate limit nor rouse's own downtime is enough.
	alertAttempts, alertAge   = 5, 15 * time.Second
	giveUpAttempts, giveUpAge = 20, 72 * time.Hour

	// maxCutOff is how many attempts in a row may end in a crash of rouse, since the delivery may be the cause.
	maxCutOff = 5
)

var (
	retries    = when.Backoff{First: time.Second, Factor: 2, Max: 15 * time.Minute}
	errTimeout = fmt.Errorf("the channel did not answer within %v", attemptTimeout)
	errCutOff  = fmt.Errorf("rouse went down during each of the last %d attempts to send it", maxCutOff)
)

// deliver makes one attempt, and records it before and after. held ends when this node loses the address. An attempt that held or
// [Outbox.Recall] cuts off is not the channel's failure, so it does not count.
func (o *Outbox) deliver(held context.Context, d state.Delivery) error {
	sending, end := o.track(held, d.Agent)
	defer end()
	attempt := state.Attempt{Err: errCutOff}
	if d.Begun < maxCutOff {
		files, err := o.files(held, d)
		if err != nil {
			return err
		}
		switch err := o.Store.BeginAttempt(held, d); {
		case errors.Is(err, state.ErrErased):
			return nil
		case err != nil:
			return err
		}
		posts, err := o.Send(sending, d.Delivery, files...)
		if err != nil && sending.Err() != nil {
			return o.Store.AbandonAttempt(context.WithoutCancel(held), d)
		}
		if moved, ok := errors.AsType[*relay.MovedError](err); ok {
			if followed, err := o.Store.Move(held, d.To, moved.To); followed || err != nil {
				return err
			}
		}
		attempt = judge(d, err, o.Now())
		attempt.Posts = posts
	}
	// To go on without the record would send the delivery again.
	return o.RetryUntilStored(held, "record a delivery", func() error { return o.Store.EndAttempt(context.WithoutCancel(held), d, attempt) })
}

// Send makes one attempt, outside the store, after any that is in progress to the same address.
// It returns the ids that a [relay.Poster] gave.
func (o *Outbox) Send(ctx context.Context, d wake.Delivery, files ...wake.File) (posts []string, err error) {
	channel, err := o.Channel(d.To)
	if err != nil {
		return nil, &wake.DeliveryError{Err: err, Permanent: true}
	}
	release, err := o.acquire(ctx, d.To)
	if err != nil {
		return nil, err
	}
	defer release()

	ctx, cancel := context.WithTimeoutCause(ctx, attemptTimeout+uploadTime(files), errTimeout)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the channel panicked: %v", p)
		}
	}()
	if posts, err = o.handToChannel(ctx, channel, d, files); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return posts, err
}

// handToChannel gives a delivery to its channel.
func (o *Outbox) handToChannel(ctx context.Context, channel wake.Channel, d wake.Delivery, files []wake.File) (posts []string, err error) {
	switch c := channel.(type) {
	case relay.Poster:
		shared, err := o.Shared(ctx, d)
		if err != nil {
			return nil, err
		}
		return c.Post(ctx, relay.Parcel{Delivery: d, Files: files, Shared: shared})
	case wake.FileChannel:
		if len(files) > 0 {
			return nil, c.DeliverFiles(ctx, d, files)
		}
	}
	d.Text = answer.LeftOut(d.Text, "this channel carries no files", answer.Names(files)...)
	return nil, channel.Deliver(ctx, d)
}

func (o *Outbox) acquire(ctx context.Context, to wake.Address) (release func(), err error) {
	for {
		o.mu.Lock()
		done, busy := o.sending[to]
		if !busy {
			done = make(chan struct{})
			o.sending[to] = done
		}
		o.mu.Unlock()
		if !busy {
			return func() {
				o.mu.Lock()
				defer o.mu.Unlock()
				delete(o.sending, to)
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// judge decides what follows from an attempt that ended with err.
func judge(d state.Delivery, err error, now time.Time) state.Attempt {
	if err == nil {
		return state.Attempt{}
	}
	failures, age := d.Attempts+1, now.Sub(d.Time)
	a := state.Attempt{
		Err:   err,
		Retry: retries.After(failures),
		Alert: failures >= alertAttempts && age >= alertAge,
	}
	said, _ := errors.AsType[*wake.DeliveryError](err)
	switch {
	case said != nil && said.Permanent, failures >= giveUpAttempts && age >= giveUpAge:
		a.Retry = 0
	case said != nil && said.RetryAfter > 0:
		a.Retry = min(said.RetryAfter, maxRetryAfter)
	}
	return a
}

// files returns those that go with a delivery.
func (o *Outbox) files(ctx context.Context, d state.Delivery) ([]wake.File, error) {
	if !d.HasFiles {
		return nil, nil
	}
	return o.History.AnswerFiles(ctx, d.Turn)
}

// uploadTime is what files add to the time of an attempt: as long as they take on a slow line.
func uploadTime(files []wake.File) (total time.Duration) {
	const bytesPerSecond = 100 << 10
	for _, f := range files {
		total += time.Duration(f.Size/bytesPerSecond) * time.Second
	}
	return total
}
