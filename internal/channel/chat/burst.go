package chat

import (
	"slices"
	"time"
)

// A message waits this long for more from its sender, and longer if more is likely. It waits in
// the store, so the parts of a split text or an album are each stored and acknowledged as they come.
const (
	shortGather = time.Second
	longGather  = 3 * time.Second
)

func gatherFor(in Incoming) time.Duration {
	if in.More {
		return longGather
	}
	return shortGather
}

// A burst is a message that called the bot, and whose later parts may not: a service puts
// the mention or the reply only in the first. It is stored with the cursor, to outlast a restart.
type burst struct {
	Place       Place
	Sender      string
	From, Until time.Time // what is written in this time is part of it
	ReplyTo     string    `json:",omitempty"`
}

func (b burst) isFrom(in Incoming) bool { return b.Place == in.Place && b.Sender == in.Sender.ID }

// inherit gives a later part of a burst the first part's mention and reply. It reports whether in continues a reply.
func inherit(open []burst, in *Incoming) bool {
	for _, b := range open {
		if b.isFrom(*in) && !in.Written.Before(b.From) && !in.Written.After(b.Until) && (in.ReplyTo == b.ReplyTo || in.ReplyTo == "" && in.Quoted == "") {
			in.Mentions, in.ReplyTo = true, b.ReplyTo
			return b.ReplyTo != ""
		}
	}
	return false
}

// extend returns the bursts that are open once a message has been heard.
func extend(open []burst, in Incoming) []burst {
	open = slices.DeleteFunc(slices.Clone(open), func(b burst) bool { return b.isFrom(in) || in.Written.After(b.Until) })
	if in.Mentions || in.ReplyTo != "" {
		open = append(open, burst{in.Place, in.Sender.ID, in.Written, in.Written.Add(gatherFor(in)), in.ReplyTo})
	}
	return open
}
