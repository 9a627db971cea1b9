package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

func textFile(name, content string) wake.File {
	return wake.File{Name: name, Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(iotest.OneByteReader(strings.NewReader(content))), nil
	}}
}

// failing returns a file that can be fetched after so many failures.
func failing(name string, failures int, err error) wake.File {
	return wake.File{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) {
		if failures--; failures >= 0 {
			return nil, err
		}
		return textFile(name, "at last").Open(ctx)
	}}
}

func (w *world) arriveWith(key string, files ...wake.File) {
	w.Helper()
	w.must(w.Inbox().Receive(w.Context(), relay.Arrival{
		Message: wake.Message{Agent: "a", Channel: "sms:me", Trust: wake.Operator, Key: key, Steer: true}, Files: files,
	}))
}

func spell(files []wake.File) string {
	var all []string
	for _, f := range files {
		all = append(all, f.Name+"="+string(must.Get(io.ReadAll(must.Get(f.Open(context.Background()))))))
	}
	return strings.Join(all, " ")
}

func TestAFileThatCannotBeHadIsLeftOutAndItsMessageIsNot(t *testing.T) {
	live(t, func(w *world) {
		withPhone(&phone{})(w)
		w.setup.Secrets = []secret.Text{secret.New("hunter2")}
	}, func(w *world) {
		large := failing("large", 1, errors.New("it was fetched"))
		large.Size = wake.MaxFileSize + 1
		stalled := wake.File{Name: "stalled", Open: func(ctx context.Context) (io.ReadCloser, error) {
			<-ctx.Done()
			return nil, context.Cause(ctx)
		}}
		began := time.Now()
		w.arriveWith("1", textFile("/a", "one"), large, failing("flaky", 2, errors.New("reset")),
			failing("deleted", 1, &wake.DeliveryError{Err: errors.New("404 for bot/hunter2"), Permanent: true}), failing("down", 99, errors.New("503")), textFile("b", "two"), stalled)
		expect.Equal(w, "the channel waited", time.Since(began), 15*time.Minute)

		turn := w.turn()
		expect.Equal(w, "the files", spell(turn.Files), "a=one flaky=at last b=two")
		w.wantIn(turn.Prompt, "a (3 bytes)", "large was left out: it is larger than the limit of 25 MiB",
			"deleted was left out: 404 for bot/[redacted]", "down was left out: 503", "stalled was left out: the message's files took more than 15m")
	})
}

func TestARepeatIsNotFetchedAndFilesWaitForATurnOfTheirOwn(t *testing.T) {
	live(t, withPhone(&phone{}), func(w *world) {
		w.arriveWith("1", textFile("a", "one"))
		first := w.turn()
		w.arriveWith("1", wake.File{Open: func(context.Context) (io.ReadCloser, error) { panic("a repeat was fetched") }})
		var many []wake.File
		for i := range 25 {
			many = append(many, textFile(fmt.Sprint("f", i), "x"))
		}
		w.arriveWith("2", many...)
		synctest.Wait()
		expect.Equal(w, "steers", len(first.Steers), 0)
		first.answer("Seen.")

		second := w.turn()
		expect.Equal(w, "files", len(second.Files), wake.MaxFiles)
		w.wantIn(second.Prompt, "f10 was left out: at most 10 files", "Left out as well: 5 more files")
	})
}

// A fax is a phone that carries files.
type fax struct{ phone }

func (f *fax) DeliverFiles(ctx context.Context, d wake.Delivery, files []wake.File) error {
	d.Text += " with " + spell(files)
	return f.Deliver(ctx, d)
}

// A clerk is a puppet whose agent can read any file but "locked". Each holds its path and a key.
type clerk struct{ puppet }

func (clerk) OpenAttachment(ctx context.Context, _ wake.Conversation, _ bool, path string) (io.ReadCloser, error) {
	if path == "locked" {
		return nil, errors.New("permission denied")
	}
	return textFile("", path+" hunter2").Open(ctx)
}

func TestAnAnswersFilesReachEachChannelAsFarAsItCarriesThem(t *testing.T) {
	sms, machine := &phone{}, &fax{}
	live(t, func(w *world) {
		w.setup.Channels = map[string]wake.Channel{"sms": sms, "fax": machine}
		w.setup.Agents[0].Runner, w.setup.Secrets = clerk{puppet{w.turns}}, []secret.Text{secret.New("hunter2")}
	}, func(w *world) {
		machine.fail("fax:office", errors.New("out of paper"))
		w.send(wake.Message{Channel: "fax:office", Body: "The chart?"})
		turn := w.turn()
		_, err := turn.Call("attach", []byte(`{"path": "locked"}`))
		expect.Error(w, err, "was not attached: permission denied")
		turn.call(w, "attach", `{"path": "out/a"}`).call(w, "attach", `{"path": "b"}`).call(w, "attach", `{"path": "out/a"}`).answer("")
		machine.fail("", nil)
		w.restart()
		w.pass(time.Minute)
		expect.Equal(w, "the fax", machine.got("fax:office"), "`b`, `a` with b=b [redacted] a=out/a [redacted]")

		w.send(wake.Message{Channel: "sms:me", Body: "And here?"})
		w.turn().finish(func() (wake.Reply, error) {
			return wake.Reply{Answer: "Here.", Files: []wake.File{textFile("c", "three"), failing("d", 1, errors.New("/private/path"))}}, nil
		})
		expect.Equal(w, "the phone", sms.got("sms:me"),
			"Here.\n\n(Not attached, since it could not be read: `d`)\n\n(Not attached, since this channel carries no files: `c`)")
	})
}

func TestAttachNeedsARunnerThatOpensFilesAndForAGuestApprove(t *testing.T) {
	live(t, func(w *world) {
		w.setup.Agents = append(w.setup.Agents, wake.Agent{ID: "clerk", Runner: clerk{puppet{w.turns}}})
	}, func(w *world) {
		for agent, trust := range map[string]wake.Trust{"a": wake.Operator, "clerk": wake.Participant} {
			w.send(wake.Message{Agent: agent, Trust: trust, Body: "Send me notes.txt."})
			_, err := w.turn().Call("attach", []byte(`{"path": "notes.txt"}`))
			expect.Error(w, err, "not granted")
		}
	})
}

func TestAFileComesOnceItsServiceIsBackAfterSomeMinutes(t *testing.T) {
	live(t, withPhone(&phone{}), func(w *world) {
		back := time.Now().Add(9 * time.Minute)
		w.arriveWith("1", wake.File{Name: "photo", Open: func(ctx context.Context) (io.ReadCloser, error) {
			if time.Now().Before(back) {
				return nil, errors.New("no route to host")
			}
			return textFile("", "pixels").Open(ctx)
		}})
		expect.Equal(w, "the files", spell(w.turn().Files), "photo=pixels")
	})
}
