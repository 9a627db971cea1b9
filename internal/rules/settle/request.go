package settle

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A Request is a tool call that has been checked for the second time.
type Request struct {
	tools.Request
	effect tools.Effect
	err    error
}

// Recheck runs a turn's calls through the tools' own checks again, against the
// state and the grants of this moment. The agent could have written anything into its request file.
func Recheck(requests []tools.Request, now tools.Snapshot) []Request {
	session, checked := tools.NewSession(now), make([]Request, len(requests))
	for i, request := range requests {
		outcome, err := session.Replay(request)
		checked[i] = Request{request, outcome.Effect, err}
	}
	return checked
}

// ScheduleNames returns the names that the request books, replaces, changes or cancels. The set must have the schedules that hold them.
func (r Request) ScheduleNames() []string {
	switch effect := r.effect.(type) {
	case tools.Book:
		return append([]string{effect.Name}, effect.Replaces...)
	case tools.Revise:
		return []string{effect.Name}
	case tools.Cancel:
		return []string{effect.Name}
	default:
		return nil
	}
}

func lastReport(requests []Request) (last tools.Report) {
	for _, r := range requests {
		if report, ok := r.effect.(tools.Report); ok {
			last = report
		}
	}
	return last
}

// maxQuoted is how many bytes of a dropped note the answer quotes.
const maxQuoted = 2000

var (
	errRemoved    = errors.New("the operator removed it, or its job, while this turn ran")
	errSecretName = errors.New("its name holds a secret, and names are shown in lists and events")
)

// bookings carries out the requests of one turn. All that they book has the turn's channel, conversation, trust and origin.
type bookings struct {
	*state.Set
	claim state.Claim
	run   state.Run
	batch inbox.Batch
	// paused tells that the schedule of this turn was paused during its last occurrence. The schedule ends with the turn, so the
	// turn's bookings take over the pause.
	paused   bool
	resumeAt time.Time // when that pause ends by itself, if it does
	// dropped are the appointments that people asked for in earlier turns, and that this one has replaced.
	dropped []schedule.Record
}

func newBookings(s *state.Set, in Input, batch inbox.Batch) *bookings {
	own := s.Schedule(in.Schedule.Key)
	b := &bookings{Set: s, claim: in.Claim, run: in.Run, batch: batch}
	if own != nil && (own.Kind == wake.Once || own.Over()) {
		b.paused, b.resumeAt = own.Paused, own.ResumeAt
	}
	return b
}

// apply carries out the requests of a turn that has ended with status. One that
// did not succeed books nothing, though what it cancelled stays cancelled.
func (b *bookings) apply(requests []Request, status event.Status) {
	about := b.batch.About(b.run.Turn)
	var lost []Request
	for _, r := range requests {
		call := event.Excerpt(r.Tool + " " + string(r.Args))
		if r.err == nil && tools.Books(r.Tool) && !status.Succeeded() {
			b.Record(about, event.Voided{Call: call})
			continue
		}
		switch effect := r.effect.(type) {
		case tools.Cancel:
			b.cancel(effect)
		case tools.Book:
			r.err = b.book(effect)
		case tools.Revise:
			r.err = b.revise(effect)
		case tools.Spawn:
			r.err = b.spawn(effect)
		}
		if r.err == nil {
			b.Record(about, event.Called{Tool: event.Excerpt(r.Tool), Args: event.Excerpt(r.Args)})
			continue
		}
		b.Record(about, event.Refused{Call: call, Reason: r.err.Error()})
		if expected := errors.Is(r.err, errRemoved) && b.batch.Scheduled(); status.Succeeded() && tools.Books(r.Tool) && !expected {
			lost = append(lost, r)
		}
	}
	if lost != nil {
		b.Raise(state.Trouble{
			About: about,
			Alert: event.LostBookingAlert{
				Agent: about.Agent, Turn: about.Turn, Count: len(lost), Tool: lost[0].Tool, Error: lost[0].err.Error(),
				Next: b.Policy.Advise(advice.ExplainTurn.On(about.Turn)),
			},
			Notice: event.LostBookingNotice{Agent: about.Agent}, Waiting: []inbox.Route{b.batch.Route()},
		})
	}
}

func (b *bookings) book(book tools.Book) error {
	origin, overruled := b.claim.Origin, b.run.Overruled
	if overruled.Removed(origin.Job) || overruled.Removed(book.Name) || book.Kind == wake.Appointment && slices.Contains(overruled.Appointments, origin.Chain) {
		return errRemoved
	}
	if book.Kind != wake.Appointment && b.Scrub(book.Name) != book.Name {
		return errSecretName
	}
	resumeAt := b.resumeAt
	for _, name := range book.Replaces {
		old := b.Named(b.run.Agent, name)
		if old == nil {
			continue
		}
		if old.Origin.Job == "" && old.Cause != b.run.Turn && old.Body != book.Prompt {
			b.dropped = append(b.dropped, *old)
		}
		if old.Paused {
			resumeAt = old.ResumeAt
		}
		if name != book.Name {
			b.Remove(old, event.ByNamesake)
		}
	}
	route := b.batch.Route()
	e := schedule.Record{
		Schedule: book.Schedule(b.run.Agent, b.Now), Owner: schedule.Agent, Floating: book.Floating,
		Conversation: b.batch[0].Conversation, Thread: route.Thread, Origin: origin, Cause: b.run.Turn, ResumeAt: resumeAt,
	}
	e.Channel, e.Trust, e.Paused = route.Channel, b.batch.BookingTrust(), book.Paused || b.paused
	added, err := b.Put(e)
	if err != nil || e.Kind != wake.Cron {
		return err
	}
	b.postpone(added, book.After)
	b.Finish(added) // its last time may have passed during the turn
	return nil
}

// postpone has a cron's next wakeup wait for at least so long.
func (b *bookings) postpone(e *schedule.Record, wait time.Duration) {
	if earliest := b.Now.Add(wait); wait > 0 && !e.Next.IsZero() && e.Next.Before(earliest) {
		e.Next = earliest
	}
}

// revise leaves a schedule its channel, its chain and its trust, so a guest's stays a guest's whoever changes it.
func (b *bookings) revise(r tools.Revise) error {
	origin, e := b.claim.Origin, b.Named(b.run.Agent, r.Name)
	switch {
	case b.run.Overruled.Removed(origin.Job):
		return errRemoved
	case e == nil || e.Owner != schedule.Agent || e.Conversation != b.batch[0].Conversation:
		return errors.New("the schedule to change was never booked") // by this turn, whose booking was refused
	}
	wanted, err := r.Apply(*e, b.Zone(e.Agent), b.claim.StartedAt, b.Now)
	if err != nil {
		return err
	}
	if origin.Guest != "" { // it stops if the guest who last had a hand in it is removed
		wanted.Origin.Sender = origin.Sender
	}
	due := e.Next
	if e = b.Amend(e, wanted, schedule.Agent, b.run.Turn); e.Kind == wake.Cron && !e.Next.Equal(due) {
		b.postpone(e, r.MinDelay)
	}
	return nil
}

// quoteDropped ends an answer with the notes that were dropped, so that nobody goes on waiting for one.
func (b *bookings) quoteDropped(answer string) string {
	for _, e := range b.dropped {
		note := strings.Join(strings.Fields(words.Shorten(b.Scrub(e.Body), maxQuoted)), " ")
		answer += fmt.Sprintf("\n\n(This replaces the reminder for %s, which will not come: “%s”)", when.Show(e.At.In(b.Zone(e.Agent))), note)
	}
	return strings.TrimSpace(answer)
}

func (b *bookings) cancel(c tools.Cancel) {
	e := b.Named(b.run.Agent, c.Name)
	if e == nil || e.Owner != schedule.Agent || e.Conversation != b.batch[0].Conversation {
		return
	}
	if b.Remove(e, event.ByAgent); e.Kind != wake.Appointment {
		b.EndChainOf(e, b.run.Turn)
	}
}

func (b *bookings) spawn(s tools.Spawn) error {
	if b.run.Overruled.Removed(b.claim.Origin.Job) {
		return errRemoved
	}
	s.Name = b.Scrub(s.Name)
	b.Spawn(state.Worker{
		Spawn: s, Agent: b.run.Agent, Conversation: b.batch[0].Conversation, StartedAt: b.Now,
		Route: b.batch.Route(), Trust: b.batch.BookingTrust(), Origin: b.claim.Origin, Cause: b.run.Turn, Lease: b.run.Lease,
		Context: b.claim.Conversation, Approve: tools.GrantsFor(b.claim.Agent, b.batch).Approve,
	})
	return nil
}
