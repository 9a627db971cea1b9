// Package demo shows rouse at work on a machine that has nothing else: it runs
// the real daemon and store in a scratch folder, with a script for a model.
package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/host/process"
)

//go:embed files
var files embed.FS

// A scratch is a temporary folder with the demo's files, the daemon that runs there, and its scripted model.
type scratch struct {
	dir, config string
	client      *client.Client
	model       *http.Server

	daemon *process.Process
	log    *process.Tail
}

// newScratch makes the folder, to be run with one of the demo's configs, and starts the model. The caller closes it.
func newScratch(config string) (*scratch, error) {
	dir, err := os.MkdirTemp("", "rouse-demo-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w; set TMPDIR to a folder that you can write", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	s := &scratch{dir: dir, config: filepath.Join(dir, config), model: &http.Server{Handler: &model{}, ReadHeaderTimeout: time.Minute}}
	s.client = client.New(s.stateDir())
	if err := s.fill(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// fill copies the files, and puts the model's address in the config.
func (s *scratch) fill() error {
	folder, err := fs.Sub(files, "files")
	if err != nil {
		return err
	}
	if err := os.CopyFS(s.dir, folder); err != nil {
		return err
	}
	config, err := os.ReadFile(s.config)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("serve the scripted model: %w", err)
	}
	go func() { _ = s.model.Serve(listener) }() // it ends with close
	return os.WriteFile(s.config, bytes.ReplaceAll(config, []byte("MODEL_URL"), []byte("http://"+listener.Addr().String())), 0o600)
}

func (s *scratch) stateDir() string { return filepath.Join(s.dir, "state") }

// close stops the daemon and the model, and removes all that the demo has made.
func (s *scratch) close() error {
	if s.daemon != nil {
		s.daemon.Stop()
	}
	return errors.Join(s.model.Close(), os.RemoveAll(s.dir))
}

// start runs `rouse run`, and returns once it answers. The daemon cannot outlive this process.
func (s *scratch) start(ctx context.Context) error {
	self, err := process.Self()
	if err != nil {
		return err
	}
	s.log = process.NewTail(2 << 10)
	s.daemon, err = process.Start(ctx, process.Command{
		Path: self, Argv: []string{"rouse", "run", "--drain", "0s", "-c", s.config}, Dir: s.dir,
		Env: environment(), Stderr: s.log,
	})
	if err != nil {
		return err
	}
	return s.follow(ctx, client.Now, func(u client.Update) bool { return u.Connected != nil })
}

// environment is all that the daemon gets of the user's: a PATH with the tools
// that the scripts call, and the zone.
func environment() []string {
	env := []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	if zone, set := os.LookupEnv("TZ"); set {
		env = append(env, "TZ="+zone)
	}
	return env
}

// follow calls found with each update after an event, until it returns true or the daemon ends.
func (s *scratch) follow(ctx context.Context, after int64, found func(client.Update) bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	daemon, log := s.daemon, s.log
	go func() {
		select {
		case <-daemon.Done():
			cancel(log.Explain(errors.New("the daemon has ended")))
		case <-ctx.Done():
		}
	}()
	for u, err := range s.client.Follow(ctx, "", after) {
		if err != nil || found(u) {
			return err
		}
	}
	return nil
}

// kill ends the daemon as `kill -9` does, and makes sure that this is what ended it.
func (s *scratch) kill() error {
	if err := syscall.Kill(s.daemon.PID, syscall.SIGKILL); err != nil {
		return fmt.Errorf("kill the daemon: %w", err)
	}
	if exit, ok := errors.AsType[*process.ExitError](s.daemon.Wait()); !ok || exit.Signal != syscall.SIGKILL {
		return s.log.Explain(errors.New("the daemon ended before it could be killed"))
	}
	return nil
}
