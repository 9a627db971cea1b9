package turndir

import (
	"errors"
	"os"
	"syscall"
)

// listen calls onRing, from another goroutine, each time a tool rings a pipe, but at most limit times.
// When stop returns, no call is running.
func (d Dir) listen(name string, limit int, onRing func()) (stop func(), err error) {
	if err := syscall.Mkfifo(d.path(name), 0o600); err != nil {
		return nil, err
	}
	// Open for writing too, so that a read waits while no tool has the pipe open.
	pipe, err := d.openPipe(name, syscall.O_RDWR)
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		rings := make([]byte, limit)
		for range limit {
			if _, err := pipe.Read(rings); err != nil {
				return
			}
			onRing()
		}
	}()
	return func() {
		_ = pipe.Close()
		<-done
	}, nil
}

// openPipe does not use [os.OpenFile], with which Close would not interrupt a read on macOS.
func (d Dir) openPipe(name string, flag int) (*os.File, error) {
	fd, err := syscall.Open(d.path(name), flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	pipe := os.NewFile(uintptr(fd), name)
	if info, err := pipe.Stat(); err != nil || info.Mode().Type() != os.ModeNamedPipe {
		return nil, errors.Join(errors.New("it is not a pipe"), pipe.Close())
	}
	return pipe, nil
}

// ring writes a byte to a pipe, unless the turn is over already.
func (d Dir) ring(name string) {
	if pipe, err := d.openPipe(name, syscall.O_WRONLY); err == nil {
		_, _ = pipe.Write([]byte{'\n'})
		_ = pipe.Close()
	}
}
