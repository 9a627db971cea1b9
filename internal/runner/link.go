package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/wake"
)

const (
	// KeptStderr is how much of the end of a program's error output explains its failure.
	KeptStderr = 2 << 10
	// MaxText bounds the text that is held of a turn, well above the longest answer that is kept.
	MaxText = 4 * wake.MaxAnswer
)

// A Link is a running agent that is spoken to in lines, on its standard input and output.
type Link struct {
	Stderr *process.Tail
	Kill   context.CancelCauseFunc // unlike Stop, it leaves the output readable

	proc    *process.Process
	lines   *bufio.Scanner
	maxLine int
	ended   chan struct{}
	err     error
}

// Launch starts an agent that outlives the turn. One goroutine must then call
// [Link.ReadLine] for as long as the output makes sense, and [Link.End] after that.
func Launch(ws *workspace.Workspace, spec workspace.Spec, maxLine int) (*Link, error) {
	ctx, kill := context.WithCancelCause(context.Background())
	l := &Link{Stderr: process.NewTail(KeptStderr), Kill: kill, maxLine: maxLine, ended: make(chan struct{})}
	spec.Pipes, spec.Stderr = true, l.Stderr
	var err error
	if l.proc, err = ws.Start(ctx, spec); err != nil {
		kill(err)
		return nil, err
	}
	l.lines = bufio.NewScanner(l.proc.Stdout)
	l.lines.Buffer(nil, maxLine)
	l.lines.Split(wholeLines)
	return l, nil
}

// wholeLines drops a last line that a crash cut short, so that the crash is reported and not a parse error.
func wholeLines(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }

// ReadLine returns the next line that is not blank, or [io.EOF]. The next call overwrites it.
func (l *Link) ReadLine() ([]byte, error) {
	for l.lines.Scan() {
		if line := bytes.TrimSpace(l.lines.Bytes()); len(line) > 0 {
			return line, nil
		}
	}
	if errors.Is(l.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it printed a line of over %d MiB", l.maxLine>>20)
	}
	return nil, cmp.Or(l.lines.Err(), io.EOF)
}

// Send writes to the agent. That fails only when it is ending, which [Link.Wait] reports with the cause.
func (l *Link) Send(p []byte) { _, _ = l.proc.Stdin.Write(p) }

// End waits for the agent to end. reason is why the caller stopped reading.
// Any reason but nil or [io.EOF] kills the agent first.
func (l *Link) End(reason error) {
	defer close(l.ended)
	if errors.Is(reason, io.EOF) {
		reason = nil
	}
	if reason != nil {
		l.Kill(reason)
	}
	l.err = cmp.Or(reason, l.proc.Wait(), errors.New("it exited"))
}

// Wait returns why the agent ended, once [Link.End] knows.
func (l *Link) Wait() error {
	<-l.ended
	return l.err
}

// Bind kills the agent when ctx ends, which releases whatever waits on it, until unbind is called.
func (l *Link) Bind(ctx context.Context) (unbind func() bool) {
	return context.AfterFunc(ctx, func() { l.Kill(context.Cause(ctx)) })
}

// Done is closed once the agent's process tree has ended.
func (l *Link) Done() <-chan struct{} { return l.proc.Done() }

// Stop ends the agent's process tree, and the reading of its output.
func (l *Link) Stop() {
	l.Kill(process.ErrStopped)
	<-l.ended
	l.proc.Stop()
}
