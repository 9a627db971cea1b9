package mail

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// recorder is an inbox that takes repeats, so that tests see them.
type recorder struct {
	cursors  sync.Map
	arrivals chan relay.Arrival
	refuse   error // given for every message; set between runs of Listen
}

func (r *recorder) Receive(_ context.Context, a relay.Arrival) error {
	if r.refuse != nil && a.Message.Agent != "" && a.Dropped == "" {
		return r.refuse
	}
	r.cursors.Store(a.Source, a.Cursor)
	if a.Message.Agent != "" {
		r.arrivals <- a
	}
	return nil
}

func (r *recorder) Cursor(_ context.Context, source string) (string, error) {
	value, _ := r.cursors.Load(source)
	cursor, _ := value.(string)
	return cursor, nil
}

// A desk is a channel, its server and its inbox.
type desk struct {
	*mailserver.Server
	t       *testing.T
	channel *Channel
	inbox   *recorder
	ended   chan error
	cancel  context.CancelFunc
}

func newDesk(t *testing.T, s *mailserver.Server) *desk {
	d := &desk{Server: s, t: t, channel: open(t, config(s)), inbox: &recorder{arrivals: make(chan relay.Arrival, 100)}}
	d.channel.poll, d.channel.renew = time.Hour, time.Hour // a test that needs either shortens it
	return d
}

// onBothServers runs a test in memory and against Dovecot.
func onBothServers(t *testing.T, options mailserver.Options, test func(*testing.T, *desk)) {
	t.Run("memory", func(t *testing.T) { test(t, newDesk(t, mailserver.Memory(t, options))) })
	t.Run("dovecot", func(t *testing.T) { test(t, newDesk(t, mailserver.Dovecot(t, options))) })
}

// start returns once the channel is ready, and has had it call whenReady before it goes on.
func (d *desk) start(whenReady ...func()) {
	d.t.Helper()
	ctx, cancel := context.WithCancel(d.t.Context())
	ready, ended := make(chan struct{}), make(chan error, 1)
	d.cancel, d.ended = cancel, ended
	go func() {
		ended <- receiver{d.channel}.Listen(ctx, d.inbox, func() {
			for _, f := range whenReady {
				f()
			}
			close(ready)
		})
	}()
	select {
	case <-ready:
	case err := <-ended:
		select {
		case <-ready:
			ended <- err
		default:
			d.t.Fatalf("Listen: %v", err)
		}
	}
}

func (d *desk) stop() {
	d.t.Helper()
	d.cancel()
	if err := d.end(); !errors.Is(err, context.Canceled) {
		d.t.Fatalf("Listen: %v", err)
	}
}

func (d *desk) end() error {
	d.t.Helper()
	select {
	case err := <-d.ended:
		return err
	case <-time.After(time.Minute):
		d.t.Fatal("Listen goes on")
		return nil
	}
}

func (d *desk) next() relay.Arrival {
	d.t.Helper()
	select {
	case a := <-d.inbox.arrivals:
		return a
	case err := <-d.ended:
		d.t.Fatalf("Listen: %v", err)
	case <-time.After(time.Minute):
		d.t.Fatal("nothing arrived")
	}
	return relay.Arrival{}
}

// expect takes the next arrivals, which must have these bodies.
func (d *desk) expect(bodies ...string) {
	d.t.Helper()
	for _, want := range bodies {
		if a := d.next(); a.Message.Body != want {
			d.t.Fatalf("got %.100q (dropped: %q), want %q", a.Message.Body, a.Dropped, want)
		}
	}
}

func note(word string) string { return mailserver.Mail(operator, word+"@example.com", "A note", word) }

func TestAFirstStartSkipsOldMailAndARestartMissesNone(t *testing.T) {
	for _, options := range []mailserver.Options{{}, {StartTLS: true}} {
		onBothServers(t, options, func(_ *testing.T, d *desk) {
			d.Put(note("old"))
			d.start()
			d.stop()
			d.Put(note("one"))
			d.start()
			d.expect("one")
			d.Put(note("two")) // announced by IDLE
			d.expect("two")
			d.stop()

			d.start()
			d.Put(note("three"))
			d.expect("three")
		})
	}
}

func TestMailThatFollowsTheFirstLookIsAnswered(t *testing.T) {
	onBothServers(t, mailserver.Options{}, func(t *testing.T, d *desk) {
		go func() { _ = receiver{d.channel}.Listen(t.Context(), d.inbox, func() {}) }()
		d.Watched()
		d.Put(note("one"))
		d.expect("one")
	})
}

func TestAServerWithoutIDLEIsPolled(t *testing.T) {
	onBothServers(t, mailserver.Options{NoIdle: true}, func(_ *testing.T, d *desk) {
		d.channel.poll = 10 * time.Millisecond
		d.start()
		for _, word := range []string{"one", "two"} {
			d.Put(note(word))
			d.expect(word)
		}
	})
}

func TestADeadConnectionIsNoticed(t *testing.T) {
	d := newDesk(t, mailserver.Memory(t, mailserver.Options{}))
	d.channel.renew = 10 * time.Millisecond
	d.start(func() { d.channel.timeout = 2 * time.Second }) // only now, since signing in may take longer
	d.Silence()
	d.Put(note("meanwhile"))
	expect.Error(t, d.end(), "no answer for 2s")
	d.channel.timeout = time.Minute
	d.start()
	d.expect("meanwhile")
}

func TestChangedUIDsNeitherLoseMailNorRepeatIt(t *testing.T) {
	const box = "Agent"
	then := time.Now().Add(-72 * time.Hour)
	day := func(n int) time.Time { return then.AddDate(0, 0, n) }
	type entry struct {
		word    string
		arrived time.Time
	}
	for name, after := range map[string][]entry{
		"restored as it was":           {{"old", day(0)}, {"read", day(1)}, {"unread", day(2)}},
		"restored after new mail came": {{"unread", day(2)}, {"read", day(1)}, {"old", day(0)}},
		"copied within one second":     {{"old", day(2)}, {"read", day(2)}, {"unread", day(2)}},
		"the last mail read is gone":   {{"old", day(0)}, {"unread", day(1)}},
	} {
		t.Run(name, func(t *testing.T) {
			onBothServers(t, mailserver.Options{}, func(_ *testing.T, d *desk) {
				d.channel.mailbox = box
				d.Recreate(box)
				d.PutAt(box, day(0), note("old"))
				d.start()
				d.PutAt(box, day(1), note("read"))
				d.expect("read")
				d.stop()

				d.Recreate(box)
				for _, e := range after {
					d.PutAt(box, e.arrived, note(e.word))
				}
				d.start()
				d.expect("unread")
				d.PutAt(box, day(0), note("restored-late"))
				d.PutAt(box, time.Now(), note("fresh"))
				d.expect("fresh")
			})
		})
	}
}

func TestAMailDatedInTheFutureHidesNoOther(t *testing.T) {
	d := newDesk(t, mailserver.Memory(t, mailserver.Options{}))
	d.PutAt("INBOX", time.Now().AddDate(10, 0, 0), note("misdated"))
	d.start()
	d.stop()
	d.Recreate("INBOX")
	d.Put(note("fresh"))
	d.start()
	d.expect("fresh")
}

func TestAFullInboxLeavesTheMailForLater(t *testing.T) {
	d := newDesk(t, mailserver.Memory(t, mailserver.Options{}))
	d.inbox.refuse = refusal.Full.Errorf("the inbox is full")
	d.start()
	d.Put(note("one"))
	if e, ok := errors.AsType[*wake.DeliveryError](d.end()); !ok || e.Permanent || e.RetryAfter == 0 {
		t.Fatalf("Listen ended with %#v, want a wait", e)
	}
	d.inbox.refuse = errors.New("the disk is full")
	d.start()
	expect.Error(t, d.end(), "the disk is full")

	d.inbox.refuse = nil
	d.start()
	d.expect("one")
}

func TestAFinalRefusalIsRecordedAndPassed(t *testing.T) {
	d := newDesk(t, mailserver.Memory(t, mailserver.Options{}))
	d.inbox.refuse = refusal.NotFound.Errorf("there is no such agent")
	d.start()
	d.Put(note("one"))
	expect.Text(t, d.next().Dropped, "no such agent")
	d.stop()

	d.inbox.refuse = nil
	d.start()
	d.Put(note("two"))
	d.expect("two")
}

func TestBadMailNeverStopsTheChannel(t *testing.T) {
	filler := strings.Repeat(strings.Repeat("A", 76)+"\n", pieceSize/70)
	onBothServers(t, mailserver.Options{}, func(t *testing.T, d *desk) {
		d.start()
		for reason, mail := range map[string]string{
			"malformed":                 vouched("Content-Type: multipart/mixed; boundary=b\n\nno part"),
			"needs one From":            "From: <<<\xff\n\nhello",
			"no Authentication-Results": mailserver.Unvouched(operator, "a@example.com", "Hi", "hello"),
			"too large":                 mailserver.Mail(operator, "b@example.com", "Hi", filler[:wake.MaxBody+100]),
		} {
			d.Put(mail)
			expect.Text(t, d.next().Dropped, reason)
		}
		d.Put(mailserver.Sign(t, "example.com", from(operator, multipart("mixed", "Content-Type: image/jpeg; name=photo.jpg\n\n"+filler, "\nSee the photo."))))
		a := d.next()
		expect.Text(t, a.Message.Body, "See the photo.")
		expect.Text(t, a.Files[0].Name, "photo.jpg")
	})
}

func signedNote(t *testing.T, sender, word string) string {
	return mailserver.Sign(t, domainOf(sender), mailserver.Unvouched(sender, word+"@example.com", "A note", word))
}

func TestAMailWaitsForDNSAndHoldsUpNoOther(t *testing.T) {
	for _, rebuilt := range []bool{false, true} {
		d := newDesk(t, mailserver.Memory(t, mailserver.Options{}))
		mails := []string{signedNote(t, friend, "waits"), signedNote(t, operator, "passes")}
		put := func() {
			d.PutAt("INBOX", time.Now().Add(-time.Minute), mails[0])
			d.Put(mails[1])
		}
		d.start()
		d.stop()
		put()
		d.BreakDNS(domainOf(friend))
		for range 2 {
			d.start()
			expect.Error(t, d.end(), "a mail waits", "example.org")
		}
		if a := <-d.inbox.arrivals; a.Message.Body != "passes" || len(d.inbox.arrivals) > 0 {
			t.Fatalf("got %+v and %d more", a, len(d.inbox.arrivals))
		}
		if rebuilt {
			d.Recreate("INBOX")
			d.PutAt("INBOX", time.Now().Add(-time.Hour), note("old"))
			put()
		}
		d.BreakDNS("")
		d.start()
		d.expect("waits")
		d.Put(signedNote(t, friend, "later"))
		d.expect("later")
		d.stop()
		d.start()
		d.Put(note("last"))
		d.expect("last")
	}
}

func TestAMailIsGivenUpWithAnEventWhenDNSStaysDown(t *testing.T) {
	d := newDesk(t, mailserver.Memory(t, mailserver.Options{}))
	d.BreakDNS(domainOf(friend))
	d.start()
	d.Put(signedNote(t, friend, "waits"))
	expect.Error(t, d.end(), "a mail waits")
	for source, stored := range d.inbox.cursors.Range {
		var at cursor
		must.Do(t, json.Unmarshal([]byte(stored.(string)), &at))
		at.Waiting[0].Since = time.Now().Add(-maxDNSWait)
		aged, err := json.Marshal(at)
		must.Do(t, err)
		d.inbox.cursors.Store(source, string(aged))
	}
	d.start()
	expect.Text(t, d.next().Dropped, "could not be checked", "DNS did not answer")
	d.Put(note("next"))
	d.expect("next")
}

func TestTheMailboxOpensWhateverTheServerMakesOfID(t *testing.T) {
	for _, options := range []mailserver.Options{{ID: `("name" "Coremail Imap")`, NeedsID: true}, {ID: `("name" "other" "version" NIL)`}} {
		d := newDesk(t, mailserver.Memory(t, options))
		d.start()
		d.Put(note("one"))
		d.expect("one")
	}
}
