package chat

import (
	"fmt"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/text/when"
)

// An anonymous sender may be a bot. If one has answered maxEchoes posts in a row, each within
// echoTime, anonymous senders are ignored for that time. That ends a loop between two bots.
const (
	maxEchoes = 10
	echoTime  = 5 * time.Minute
)

var echoNotice = fmt.Sprintf("an anonymous sender has answered %d posts in a row, as a bot would, so none is heard here for %s", maxEchoes, when.Span(echoTime))

// echoes follows the exchange with anonymous senders in each served chat. The zero value is ready.
type echoes struct {
	mu     sync.Mutex
	byChat map[string]exchange
}

type exchange struct {
	posted       time.Time // of rouse's last post
	answered     bool      // that post is counted
	rounds       int
	ignoredUntil time.Time
}

func (e *echoes) posted(chat string, now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byChat == nil {
		e.byChat = map[string]exchange{}
	}
	x := e.byChat[chat]
	x.posted, x.answered = now, false
	e.byChat[chat] = x
}

// hears counts a message, and reports whether to hear it. A repeat counts once.
func (e *echoes) hears(chat string, from Sender, now time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	x, known := e.byChat[chat]
	switch {
	case !known:
		return true
	case !from.Anonymous, now.Sub(x.posted) > echoTime:
		x.rounds = 0
	case !x.answered:
		x.rounds, x.answered = x.rounds+1, true
	}
	if x.rounds > maxEchoes {
		x.rounds, x.ignoredUntil = 0, now.Add(echoTime)
	}
	e.byChat[chat] = x
	return !from.Anonymous || !now.Before(x.ignoredUntil)
}
