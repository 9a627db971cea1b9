package rouse_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rouse/rouse"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

func TestFilesGoToARunnerAndComeBackWithItsAnswer(t *testing.T) {
	ctx := t.Context()
	e := open(t, agent(func(_ context.Context, turn wake.Turn) (wake.Reply, error) { return wake.Reply{Files: turn.Files}, nil }))
	note := wake.File{Name: "note.txt", Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("Hi.")), nil }}

	reply := must.Get(e.Wait(ctx, must.Get(e.SendFiles(ctx, hello(""), note))))
	if len(reply.Files) != 1 || reply.Files[0].Name != note.Name {
		t.Fatalf("got %+v", reply)
	}
	expect.Equal(t, "its content", string(must.Get(io.ReadAll(must.Get(reply.Files[0].Open(ctx))))), "Hi.")

	note.Size = wake.MaxFileSize + 1
	if _, err := e.SendFiles(ctx, hello("Look."), note); !errors.Is(err, rouse.ErrTooLarge) {
		t.Errorf("a large file gave %v", err)
	}
}
