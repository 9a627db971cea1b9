package event

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/text/when"
)

// A HostCause is a way in which the machine or the database keeps rouse from working, whatever the job.
type HostCause string

// The causes of a fault of the host.
const (
	DiskFull      HostCause = "diskFull"
	DiskError     HostCause = "diskError"
	NoDescriptors HostCause = "noDescriptors"
	ReadOnly      HostCause = "readOnly"
	Locked        HostCause = "locked"
	Unreachable   HostCause = "unreachable"
	Damaged       HostCause = "damaged"
	Missing       HostCause = "missing"
)

// HostCauses returns all the causes.
func HostCauses() []HostCause {
	return []HostCause{DiskFull, DiskError, NoDescriptors, ReadOnly, Locked, Unreachable, Damaged, Missing}
}

// hostWords names no path and no address, since anyone may ask for the daemon's health.
var hostWords = map[HostCause]struct{ what, remedy string }{
	DiskFull:      {"the disk is full", "make room"},
	DiskError:     {"the disk fails to read or write", "see the system's log"},
	NoDescriptors: {"rouse has run out of file descriptors", "raise its limit on open files, or lower concurrency"},
	ReadOnly:      {"the store or its folder is read-only", "let rouse write there"},
	Locked:        {"the store is locked by another program", "end that program's transaction"},
	Unreachable:   {"the store does not answer", "see that its database or disk is up"},
	Damaged:       {"the store is damaged", "restore a backup, or move the store away to start afresh"},
	Missing:       {"the store was deleted or replaced while rouse ran", "stop rouse, and restore a backup or start afresh"},
}

func (c HostCause) String() string { return cmp.Or(hostWords[c].what, string(c)) }

// Remedy returns what the operator can do, as a clause.
func (c HostCause) Remedy() string { return hostWords[c].remedy }

// The facts about the host.
type (
	// HostAlert tells of a fault that keeps turns from starting.
	HostAlert struct {
		Cause       HostCause
		Since       Time
		Error, Next string
	}
	// HostRecovered is the end of such a fault.
	HostRecovered struct {
		Cause  HostCause
		Lasted time.Duration
	}
	// FrozenAlert tells of a time in which the process did not run, though the machine did.
	FrozenAlert struct{ Lasted time.Duration }
	// StoreLostAlert tells of a state folder whose store is gone. Backup is the last regular one, if any.
	StoreLostAlert struct{ Folder, Backup, Next string }
	// BackupAlert tells of regular backups that fail.
	BackupAlert struct{ Folder, Error string }
)

func (f HostAlert) words() string {
	next := "No job loses an attempt. To go on, " + f.Cause.Remedy()
	if f.Next != "" {
		next += "; " + f.Next
	}
	return alert(fmt.Sprintf("No turn could start from %s, since %s.", f.Since, f.Cause), f.Error, next)
}

func (f HostRecovered) words() string {
	return fmt.Sprintf("work goes on after %s; the fault was that %s", when.Span(f.Lasted), f.Cause)
}

func (f FrozenAlert) words() string {
	return alert(fmt.Sprintf("rouse was frozen for %s, and runs again.", when.Span(f.Lasted)), "", "Look for a stopped process, a paused machine or a lack of memory")
}

func (f StoreLostAlert) words() string {
	what := f.Folder + " has held a store, which is gone. rouse has started with an empty one."
	if f.Backup != "" {
		what += " The last backup is " + f.Backup + "."
	}
	return alert(what, "", f.Next)
}

func (f BackupAlert) words() string {
	return alert("The regular backup to "+f.Folder+" failed. Earlier ones are kept, and rouse goes on trying.", f.Error, "")
}
