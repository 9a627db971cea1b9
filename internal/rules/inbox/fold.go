package inbox

import (
	"cmp"
	"math"
	"slices"

	"github.com/rouse/rouse/wake"
)

const (
	// defaultPromptLimit is how many bytes of messages share a turn if the runner names no limit.
	// That is about 64,000 tokens, which leaves the agent programs' models room for their context.
	defaultPromptLimit = 256 << 10
	// headerSize is about what the prompt adds to each message.
	headerSize = 200
)

// PromptLimit returns how many bytes of messages may share one turn of a runner.
func PromptLimit(r wake.Runner) int {
	if limiter, ok := r.(wake.PromptLimiter); ok {
		return limiter.PromptLimit()
	}
	return defaultPromptLimit
}

// Fold returns the batch for the turn that first starts: first, and those of waiting that may share its turn, up to limit bytes.
// Held messages and those awaiting a retry join too, with two exceptions: guests who are over a limit do not join the operator's
// turn, and another sender's burst stays behind until it is complete.
func Fold(first Message, waiting []Message, limit int) Batch {
	batch := Batch{first}
	if first.Alone() {
		return batch
	}
	voices := []voice{voiceOf(&first)}
	size, maxFolded := first.Size+headerSize, cmp.Or(first.MaxFolded, math.MaxInt)
	for _, m := range waiting {
		v := voiceOf(&m)
		if m.ID == first.ID || m.Alone() || m.HeldAsGuest() && !first.ByGuest() || slices.ContainsFunc(voices, v.keepsApart) {
			continue
		}
		if m.Gathering() && (first.Source != wake.User || m.Origin.Sender != first.Origin.Sender) {
			continue
		}
		size, maxFolded = size+m.Size+headerSize, min(maxFolded, cmp.Or(m.MaxFolded, math.MaxInt))
		if size > limit || len(batch) >= maxFolded {
			break
		}
		if batch = append(batch, m); !slices.Contains(voices, v) {
			voices = append(voices, v)
		}
	}
	slices.SortFunc(batch, func(a, b Message) int { return cmp.Compare(a.ID, b.ID) })
	return batch
}

// Gathering reports whether m waits for more from its sender.
func (m Message) Gathering() bool {
	return m.State == Deferred && m.Source == wake.User && m.Hold.Kind == "" && m.Turn == 0
}

// A voice is all that decides whether two messages may share a turn.
type voice struct {
	Route
	conversation        string
	chain               Chain
	person, public      bool
	guest, confidential bool
}

func voiceOf(m *Message) voice {
	v := voice{m.Route(), m.Conversation, m.Origin.Chain, m.Source == wake.User, m.Trust == wake.Public, m.ByGuest(), m.Confidential()}
	if v.Channel.Kind() == "cron" { // the same person reads it
		v.Channel = wake.CLI
	}
	return v
}

// keepsApart reports whether two messages need a turn each, since one answer could reach the wrong person, thread or job.
// The agent's notes and results join a person's turn in their context, unless they are for someone else on the same service.
func (v voice) keepsApart(other voice) bool {
	switch {
	case v.conversation != other.conversation, v.public != other.public, v.chain.Run != other.chain.Run:
		return true
	case v.guest && other.confidential, v.confidential && other.guest:
		return true
	case v.person == other.person:
		return v.Route != other.Route || v.chain != other.chain
	default:
		return v.Channel != other.Channel && service(v.Channel.Kind()) == service(other.Channel.Kind())
	}
}
