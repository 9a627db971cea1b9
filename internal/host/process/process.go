// Package process runs a program and owns every process that it starts.
//
// The program runs under a supervisor, which is this binary executed again. The
// supervisor ends the whole tree when the program exits, or when its lifeline,
// a pipe from the parent, closes. The kernel closes it however the parent dies.
package process

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// ErrStopped is the outcome of a program that [Process.Stop] ended.
var ErrStopped = errors.New("the program was stopped")

// A Command is a program to run.
type Command struct {
	Path string   // the program's file; see [LookPath]
	Argv []string // its name and arguments
	Dir  string
	Env  []string // its whole environment, which the supervisor does not share

	// A nil stream is the null device. Stdin need not be read to its end.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Pipes replaces Stdin and Stdout with [Process.Stdin] and [Process.Stdout].
	Pipes bool
	// Files are inherited as descriptors 3 and up.
	Files []*os.File

	// Wrapped, if set, says that Path only runs the real program. It is spared
	// the SIGTERM, so that the real one gets its grace, and Wrapped is called
	// once, to turn the wrapper's outcome into the real one's.
	Wrapped func(outcome error) error
}

// A Process is a running program and all its descendants.
type Process struct {
	PID int // the program's

	// Stdin and Stdout are set if [Command.Pipes] is. Stdout can be read to its
	// end after the program has exited; [Process.Stop] closes it.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error
}

// An ExitError is the outcome of a program that failed by itself.
type ExitError struct {
	Status int            // as a shell gives it: for a signal, 128 and its number
	Signal syscall.Signal // zero if the program exited
}

func (e *ExitError) Error() string {
	if e.Signal != 0 {
		return fmt.Sprintf("ended by signal %d (%v)", e.Signal, e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Status)
}

// Start starts a program. Its tree ends when ctx does.
func Start(ctx context.Context, c Command) (*Process, error) {
	if !canSupervise.Load() {
		return nil, errors.New("process.Supervise must be called first in main or TestMain")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	p := &Process{cancel: cancel, done: make(chan struct{})}
	s, err := p.startSupervisor(ctx, c)
	if err != nil {
		return nil, p.abandon(ctx, fmt.Errorf("start a supervisor for %s: %w", c.Path, err))
	}
	pid, err := s.launch(c)
	if err != nil {
		defer s.wait()
		return nil, p.abandon(ctx, err)
	}
	p.PID = pid
	go func() {
		defer close(p.done)
		defer cancel(nil)
		p.err = s.outcome(ctx, pid)
		if c.Wrapped != nil {
			p.err = c.Wrapped(p.err)
		}
	}()
	return p, nil
}

// Done is closed once the whole tree has ended and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for [Process.Done]. It returns nil for exit status 0, an
// [*ExitError] for another end of the program's own, and otherwise what ended
// it: the context's cause, or [ErrStopped]. Any number of callers may wait.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop ends the tree, waits until it has ended, and closes the pipes.
func (p *Process) Stop() {
	p.cancel(ErrStopped)
	<-p.done
	p.release()
}

// abandon releases a process that did not start, and returns why it did not.
func (p *Process) abandon(ctx context.Context, err error) error {
	defer p.release()
	return cmp.Or(context.Cause(ctx), err)
}

func (p *Process) release() {
	p.cancel(ErrStopped)
	if p.Stdout != nil {
		p.Stdout.Close()
	}
}

// A supervisor is the parent's handle on one.
type supervisor struct {
	cmd     *exec.Cmd
	line    *os.File // the lifeline; it first carries the request
	reports *os.File
	decoder *gob.Decoder
}

func (p *Process) startSupervisor(ctx context.Context, c Command) (*supervisor, error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	theirLine, line, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirLine.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		line.Close()
		return nil, err
	}
	defer theirReports.Close()

	cmd := exec.CommandContext(ctx, self)
	cmd.Args = []string{supervisorName}
	cmd.Env = []string{"GOMAXPROCS=1"}
	cmd.ExtraFiles = append([]*os.File{theirLine, theirReports}, c.Files...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = line.Close
	cmd.WaitDelay = 2 * killTimeout // for a supervisor that was itself stopped or killed
	if err := p.startWithStreams(cmd, c); err != nil {
		line.Close()
		reports.Close()
		return nil, err
	}
	return &supervisor{cmd, line, reports, gob.NewDecoder(reports)}, nil
}

func (p *Process) startWithStreams(cmd *exec.Cmd, c Command) (err error) {
	cmd.Stdout, cmd.Stderr = c.Stdout, c.Stderr
	if c.Pipes {
		// Not cmd.StdoutPipe, which drops what is unread when the program exits.
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer w.Close()
		p.Stdout, cmd.Stdout = r, w
		if p.Stdin, err = cmd.StdinPipe(); err != nil {
			return err
		}
		return cmd.Start()
	}
	if _, isFile := c.Stdin.(*os.File); isFile || c.Stdin == nil {
		cmd.Stdin = c.Stdin
		return cmd.Start()
	}
	// Not cmd.Stdin, for which cmd.Wait would wait on a reader that blocks.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, c.Stdin) // the program is free not to read it
	}()
	return nil
}

// launch has the supervisor start the program, and returns the program's id.
func (s *supervisor) launch(c Command) (pid int, err error) {
	var r started
	err = gob.NewEncoder(s.line).Encode(request{
		Path: c.Path, Argv: c.Argv, Dir: c.Dir, Env: c.Env,
		Files: len(c.Files), Wrapper: c.Wrapped != nil,
	})
	if err == nil {
		err = s.decoder.Decode(&r)
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("the supervisor of %s ended at its start: %w", c.Path, err)
	case r.Errno != 0:
		return 0, startError(c, r.Errno)
	}
	return r.PID, nil
}

func (s *supervisor) outcome(ctx context.Context, pid int) error {
	var r ended
	lost := s.decoder.Decode(&r) != nil
	if lost {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // without the supervisor, only the process group can be found
	}
	s.wait()
	switch {
	case (lost || r.Stopped) && ctx.Err() != nil:
		return context.Cause(ctx)
	case lost:
		return fmt.Errorf("the program's supervisor died (%v)", s.cmd.ProcessState)
	case r.Stopped:
		return errors.New("the program was stopped by a signal to its supervisor")
	case r.Status.Signaled():
		return &ExitError{Status: 128 + int(r.Status.Signal()), Signal: r.Status.Signal()}
	case r.Status.ExitStatus() != 0:
		return &ExitError{Status: r.Status.ExitStatus()}
	}
	return nil
}

func (s *supervisor) wait() {
	s.line.Close()
	_ = s.cmd.Wait() // the reports say how the program ended
	s.reports.Close()
}
