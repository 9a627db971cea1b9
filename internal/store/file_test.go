package store_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// threeParts is stored in three parts, which differ.
var threeParts = strings.Repeat("a\x00\xff", 200_000)

func reading(name string, content io.Reader) wake.File {
	return wake.File{Name: name, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(content), nil }}
}

func (r *rig) addFile(name, content string) inbox.File {
	r.t.Helper()
	f, err := r.AddFile(r.t.Context(), "a", false, reading(name, strings.NewReader(content)))
	check(r.t, err)
	return f
}

func (r *rig) sayWith(on wake.Address, files ...inbox.File) {
	a := from(on, wake.Operator, "Look.")
	a.Files = files
	r.receive(a)
}

// content returns what a file holds, whatever it belongs to, or "gone".
func (r *rig) content(f inbox.File) string {
	opened, err := r.History().Content(f).Open(r.t.Context())
	check(r.t, err)
	data, err := io.ReadAll(opened)
	if errors.Is(err, refusal.NotFound) {
		return "gone"
	}
	check(r.t, err)
	return string(data)
}

func TestFilesLastAsLongAsTheirMessageOrTheirAnswer(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		photo := r.addFile("../photo.jpg", threeParts)
		r.sayWith(private, photo)
		r.DiscardFiles(t.Context(), photo)
		c := r.claim()
		o := outcome(c, "")
		o.Files = []inbox.File{r.addFile("chart.png", "chart")}
		r.settle(o)
		r.DiscardFiles(t.Context(), o.Files...)
		r.restart()
		r.pruneAll(month)

		record := r.history()[0]
		equal(t, record.Received[0].Name+" "+record.Attached[0].Name+" "+r.sent(private), "photo.jpg chart.png `chart.png`")
		equal(t, r.content(record.Received[0]) == threeParts, true)

		r.pass(month + day)
		r.pruneAll(month)
		equal(t, r.content(photo)+" "+r.content(o.Files[0]), "gone chart") // its answer is still to be delivered
		check(t, r.EndAttempt(t.Context(), r.outbox(private)[0], state.Attempt{}))
		r.pass(month + day)
		r.pruneAll(month)
		equal(t, r.content(o.Files[0]), "gone")
	})
}

func TestATurnThatSendsNoAnswerKeepsNoFiles(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.receive(from(group, wake.Participant, "Anyone?"))
		o := outcome(r.claim(), "NO_REPLY")
		o.Files = []inbox.File{r.addFile("chart.png", threeParts)}
		r.settle(o)
		r.DiscardFiles(t.Context(), o.Files...)
		equal(t, r.statuses()+" "+r.content(o.Files[0]), "silent gone")
	})
}

func TestAFileThatIsCutOffOrRefusedLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r, path := onFile(t)
	rows := func() string {
		return ask(t, "sqlite", "file:"+strings.NewReplacer("#", "%23", "?", "%3F").Replace(path), `SELECT count(*) FROM files UNION ALL SELECT count(*) FROM file_parts`)
	}
	_, err := r.AddFile(t.Context(), "a", false, reading("cut", io.MultiReader(strings.NewReader(threeParts), iotest.ErrReader(io.ErrUnexpectedEOF))))
	refused(t, err, refusal.Invalid, "unexpected EOF")
	_, err = r.AddFile(t.Context(), "a", false, reading("large", strings.NewReader(strings.Repeat("x", wake.MaxFileSize+1))))
	refused(t, err, refusal.TooLarge, "25 MiB")
	equal(t, rows(), "0 0")

	r.addFile("loose", threeParts)
	r.pruneAll(time.Nanosecond) // it may yet get its message
	equal(t, rows(), "1 3")
	r.restart()
	r.pruneAll(month)
	equal(t, rows(), "0 0")
}

func TestAMessageIsNotStoredWithAFileThatWasGivenUp(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a := arrival("Look.")
		a.Files = []inbox.File{r.addFile("photo.jpg", "photo")}
		r.restart()
		if _, err := r.Receive(t.Context(), a); err == nil || refusal.Final(err) {
			t.Fatalf("got %v, want an error after which the channel tries again", err)
		}
		r.idle()
	})
}

// A readerFunc lets a test act in the middle of a file.
type readerFunc func() error

func (f readerFunc) Read([]byte) (int, error) { return 0, f() }

func TestGuestsFilesOnTheirWayCountAndHoldUpNobody(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		var add func() error
		begun := 0
		add = func() error {
			_, err := r.AddFile(t.Context(), "a", true, reading("slow", readerFunc(func() error {
				begun++
				if err := add(); errors.Is(err, inbox.ErrGuestFiles) {
					r.sayWith(wake.CLI, r.addFile("photo.jpg", "the operator's"))
				}
				return io.EOF
			})))
			return err
		}
		check(t, add())
		equal(t, begun, inbox.MaxGuestBytes/wake.MaxFileSize)
		equal(t, bodies(r.claim()), "Look.")
	})
}

func TestFilesFollowAMigrationAndARenamedAgent(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	source, path := onFile(t)
	photo := source.addFile("photo.jpg", threeParts)
	source.sayWith(wake.CLI, photo)
	source.close()
	check(t, store.Migrate(t.Context(), path, url))

	r := newRig(t, postgresAt(t, url))
	equal(t, r.content(photo) == threeParts, true)
	equal(t, r.addFile("next", "next").ID, photo.ID+1)
	r.agents = map[string]wake.Agent{"b": {ID: "b", RenamedFrom: "a"}}
	r.reload()
	equal(t, ask(t, "pgx", url, `SELECT DISTINCT agent FROM rouse.files`), "b")
}
