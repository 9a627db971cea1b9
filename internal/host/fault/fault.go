// Package fault tells a fault of the host, such as a full disk, from the failure of the job that met it.
package fault

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/text/advice"
)

// An Error is a fault of the host.
type Error struct {
	Cause event.HostCause
	Err   error // where it was met
}

// New returns the error for a fault, with the step that mends it, if there is one.
func New(cause event.HostCause, err error) error {
	e := &Error{cause, err}
	if e.Step() == (advice.Step{}) {
		return e
	}
	return advice.Attach(e, e.Step())
}

func (e *Error) Error() string { return fmt.Sprintf("%s (%v); %s", e.Cause, e.Err, e.Cause.Remedy()) }
func (e *Error) Unwrap() error { return e.Err }

// Step returns what rouse itself offers against the fault, or the zero step.
func (e *Error) Step() advice.Step {
	if e.Cause == event.Damaged || e.Cause == event.Missing {
		return advice.RestoreBackup.Step()
	}
	return advice.Step{}
}

var causeOf = map[syscall.Errno]event.HostCause{
	syscall.ENOSPC: event.DiskFull, syscall.EDQUOT: event.DiskFull,
	syscall.EMFILE: event.NoDescriptors, syscall.ENFILE: event.NoDescriptors,
	syscall.EROFS: event.ReadOnly,
}

// In returns the fault that err holds, as an [Error] or as the error of a system call, or else nil.
func In(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok && causeOf[errno] != "" {
		return &Error{causeOf[errno], err}
	}
	return nil
}

// Name turns the error of a system call into an [Error], if it is a fault. It returns any other error as it is.
func Name(err error) error {
	if _, named := errors.AsType[*Error](err); !named && In(err) != nil {
		return In(err)
	}
	return err
}
