package mail

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
)

// A mark is a mail's place in the mailbox.
type mark struct {
	Time time.Time `json:"time"` // of arrival, by the server's clock
	UID  imap.UID  `json:"uid"`
	ID   string    `json:"id"` // stays the same when the UID changes
}

func byUID(a, b mark) int { return cmp.Compare(a.UID, b.UID) }

func byArrival(a, b mark) int { return cmp.Or(a.Time.Compare(b.Time), byUID(a, b)) }

// A cursor is how far a mailbox has been read. A UID says that only for as long
// as the server keeps its UIDVALIDITY; the marks carry it across a change.
type cursor struct {
	Validity uint32   `json:"validity"`
	UID      imap.UID `json:"uid"`
	Newest   mark     `json:"newest"`         // the latest arrival that has been read
	Floor    mark     `json:"floor,omitzero"` // Newest, when the UIDs last changed

	Waiting []waitingMail `json:"waiting,omitempty"` // the mails up to UID that have not been read yet
}

// A waitingMail is one whose signature could not be checked, since DNS did not answer.
type waitingMail struct {
	mark
	Since time.Time `json:"since"`
}

// oldest returns the earliest arrival that the cursor needs to find again.
func (c cursor) oldest() time.Time {
	oldest := c.Newest.Time
	for _, w := range c.Waiting {
		if w.Time.Before(oldest) {
			oldest = w.Time
		}
	}
	return oldest
}

// clockSkew is how far the server's clock may differ from this machine's.
const clockSkew = time.Hour

// after returns the cursor once m has been read. An imported mail can claim to
// have arrived in the future; as the floor, it would hide all that follows.
func (c cursor) after(m mark, now time.Time) cursor {
	c.UID = max(c.UID, m.UID)
	if byArrival(m, c.Newest) > 0 && m.Time.Sub(now) < clockSkew {
		c.Newest = m
	}
	return c
}

// renumbered returns the cursor for a mailbox whose UIDs have changed, given its
// recent mails. The newest mail that was read is looked up among them, because
// a move to another server can change the times of arrival too.
func (c cursor) renumbered(validity uint32, mails []mark) cursor {
	floor := mark{Time: c.Newest.Time, ID: c.Newest.ID}
	if i := slices.IndexFunc(mails, func(m mark) bool { return m.ID == floor.ID }); i >= 0 {
		floor = mails[i]
	}
	next := cursor{Validity: validity, Newest: floor, Floor: floor}
	for _, w := range c.Waiting {
		if i := slices.IndexFunc(mails, func(m mark) bool { return m.ID == w.ID }); i >= 0 {
			next.Waiting = append(next.Waiting, waitingMail{mails[i], w.Since})
		}
	}
	return next
}

// isOld reports whether m was there before the UIDs changed. It also holds for
// mail that is copied back later, with its time of arrival.
func (c cursor) isOld(m mark) bool {
	return byArrival(m, c.Floor) <= 0 || m.ID == c.Floor.ID && m.Time.Equal(c.Floor.Time)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
