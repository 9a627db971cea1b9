// Package relay has what the daemon's own channels do beyond [wake.Channel]: they fetch messages, and know
// chats, with their replies, commands and buttons. A program that embeds rouse sends its messages itself.
package relay

import (
	"context"

	"github.com/rouse/rouse/wake"
)

// A Poster is a [wake.Channel] that carries files, and can tell which of its posts a person replies to.
type Poster interface {
	// Post is called in place of Deliver. It returns an id for each post that it has made, also
	// with an error. An id names one post in its chat, and comes back in [Arrival.ReplyTo].
	Post(ctx context.Context, p Parcel) (ids []string, err error)
}

// A Parcel is a delivery as a [Poster] gets it.
type Parcel struct {
	wake.Delivery
	Files  []wake.File
	Shared bool // other agents answer in this chat too
}

// A Silencer is a [wake.Channel] with addresses that nothing is sent to.
type Silencer interface {
	// Silent reports whether answers to an address stay in the history, and are
	// not delivered. It must answer at once, and not call the engine.
	Silent(to wake.Address) bool
}

// A MovedError says that a delivery failed because its service has given the chat a new address, as in [Arrival.MovedTo].
type MovedError struct {
	To  wake.Address
	Err error
}

func (e *MovedError) Error() string { return e.Err.Error() }
func (e *MovedError) Unwrap() error { return e.Err }
