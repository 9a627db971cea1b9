// Package refusal marks the errors for requests that rouse declines, as opposed to those
// that it failed to carry out. A refusal changes nothing, and its text says what to do instead.
package refusal

import (
	"errors"
	"fmt"
)

// Kind is why a request was refused.
type Kind int

// The kinds of refusal.
const (
	Invalid  Kind = iota + 1 // the request is wrong in itself
	NotFound                 // it names something that does not exist
	Conflict                 // it does not fit the state of things
	TooLarge                 // it is past a size limit
	Full                     // there is no room for it now; it may be sent again
)

// Error is a refusal.
type Error struct {
	Kind  Kind
	Field string // the argument at fault, by its JSON name, if there is one
	err   error
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// Is lets [errors.Is] match a refusal with its kind.
func (e *Error) Is(target error) bool { return target == e.Kind }

func (k Kind) Error() string {
	return [...]string{"no refusal", "invalid", "not found", "conflict", "too large", "full"}[k]
}

// Errorf returns a refusal of kind k.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, err: fmt.Errorf(format, args...)}
}

// Field blames err on one argument. An error that is not yet a refusal becomes
// an [Invalid] one, and nil stays nil.
func Field(name string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Kind: max(KindOf(err), Invalid), Field: name, err: err}
}

// KindOf returns the kind of the refusal in err, or zero if there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return 0
}

// FieldOf returns the field that a refusal names, or "".
func FieldOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Field
	}
	return ""
}

// Final reports whether err is a refusal that trying again cannot change, which is any kind but [Full].
func Final(err error) bool {
	kind := KindOf(err)
	return kind != 0 && kind != Full
}

// joined is what [errors.Join] returns.
type joined interface{ Unwrap() []error }

// Split undoes [errors.Join]. Any other error is a list of one, and nil a list of none.
func Split(err error) []error {
	if all, ok := err.(joined); ok {
		return all.Unwrap()
	}
	if err != nil {
		return []error{err}
	}
	return nil
}
