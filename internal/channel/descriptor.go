// Package channel is how a kind of channel describes itself to the config, the daemon,
// `rouse init` and `rouse doctor`. Each kind is a folder below this one that exports a
// [Descriptor], and one line in the daemon's list. The engine knows only [wake.Channel].
package channel

import (
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// A Descriptor is all that the rest of rouse knows of one kind of channel.
type Descriptor struct {
	Kind    string // of its addresses
	Title   string // its name in the middle of a sentence
	Example string // the form of its addresses, such as "sms:NUMBER"

	// Key is its key under "channels" in the config. Synonyms, Shape and About are as in [file.Key].
	Key      string
	Synonyms []string
	Shape    *file.Shape
	About    string
	// Read reads that key, whether or not the file has it, and connects to nothing.
	Read func(v file.Value, env Env) Configured

	Setup Setup
}

// Env is what a channel may know of the rest of the config.
type Env struct {
	// Listen is the HOST:PORT on which [Configured.Routes] are served, or "".
	Listen string
	// Agent reads the id of an agent. It is a fault if the config turns out to have none with that id.
	Agent func(file.Value) string
	// Override hands over what the runs at an address have in place of their agent's own, to be checked against that agent.
	Override func(agent string, at wake.Address, o Overrides)
}

// Configured is what a config makes of one kind of channel. The daemon keeps it, so no
// field but CheckAddress may refer to a [file.Value] or the [Env], which hold the whole file.
type Configured struct {
	// Channel is nil if the config has none of this kind, or a wrong one.
	Channel wake.Channel
	// Settings are what Channel was made from. A reload keeps the running channel, and
	// its connections, if [reflect.DeepEqual] finds them unchanged.
	Settings any

	// Addresses are those that the config names.
	Addresses []wake.Address
	// Guests are those of Addresses at which others than the operator write.
	Guests []GuestPlace
	// Operator is the address that is likeliest to reach the operator, or "".
	Operator wake.Address
	// CheckAddress refuses an address that the config should not send answers to. Default: the channel's Resolve.
	CheckAddress func(wake.Address) error

	// Routes, if set, adds the handlers through which the channel receives. Anyone may reach them.
	Routes func(mux *http.ServeMux, inbox Inbox)
	// NeedsListen tells that the channel cannot work without [Env.Listen].
	NeedsListen bool

	// Checks are its lines in `rouse doctor`.
	Checks []Check

	// Accounts are further channels of this kind.
	Accounts []Account
}

// An Inbox is where a channel's routes put what they receive.
type Inbox interface {
	relay.Inbox
	// Refuse counts a request that was not taken, at an address that the config names. The reason quotes nothing of the request.
	Refuse(ctx context.Context, agent string, at wake.Address, reason string)
}

// An Account is a channel with an id. Its addresses have a Kind of their own, such as "sms.family".
type Account struct {
	Kind string
	Configured
}

// A Caution is what a [Check.Probe] returns if the channel works, but maybe not as it is meant to.
type Caution string

func (c Caution) Error() string { return string(c) }

// A Check is one line in `rouse doctor`.
type Check struct {
	Name string
	// Secrets are those that the check is about. If one is not set, Probe is not called.
	Secrets []secret.Text
	// Probe, if set, tries the channel without sending anything.
	Probe func(context.Context) error
	// Message is what is said unless a secret is not set or Probe fails. Warning tells that it is one.
	Message string
	Warning bool
}
