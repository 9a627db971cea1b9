package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// Attach adds a file to the answer. Whoever serves the call reads the file at once, with the agent's own rights.
type Attach struct {
	Path string // as the model wrote it
	Slot int    // its place among the answer's files, which a later call for the same path takes over
}

// Readable is what an agent in another process can read in a turn, and so may attach.
type Readable struct {
	Anything bool     `json:"anything,omitempty"` // that its process can open
	Folders  []string `json:"folders,omitempty"`  // else what lies in these, and is not hidden
}

// A FolderRunner is a [wake.Runner] whose agent is another process, which calls rouse's
// tools through a folder, with `rouse tool` or `rouse mcp`, and not through [wake.Turn.Call].
type FolderRunner interface {
	// TurnDir returns the folder for a context's turns, which no other context may share.
	// The process must find it in the variable ROUSE_TURN_DIR.
	TurnDir(wake.Conversation) string
}

// A FolderAttacher is a [FolderRunner] whose agent is offered the tool attach.
type FolderAttacher interface {
	Readable(wake.Conversation, wake.Grants) Readable
}

// attaches reports whether a turn gets the tool attach. With a runner in this process, a guest's turn
// that can neither approve nor ask has no tool that opens files, and so does not get this one either.
func attaches(r wake.Runner, byGuest bool, g wake.Grants) bool {
	if _, byFolder := r.(FolderRunner); byFolder {
		_, can := r.(FolderAttacher)
		return can
	}
	_, can := r.(wake.Attacher)
	return can && (g.Approve || g.Ask || !byGuest)
}

func attach() definition {
	return definition{
		name: "attach",
		description: fmt.Sprintf("Send a file with your answer, such as a chart or a report. It is copied as it is now, so finish writing it first. "+
			"An answer takes up to %d files of %s each.", wake.MaxFiles, words.Size(wake.MaxFileSize)),
		params:  []param{{name: "path", kind: "string", required: true, description: "The path of a file that you can read."}},
		granted: func(g Grants) bool { return g.Attach },
		check:   (*Session).attach,
	}
}

func (s *Session) attach(c call) (Outcome, error) {
	const maxPath = 4096
	path := strings.TrimSpace(c.args["path"])
	slot := slices.Index(s.attached, path)
	switch {
	case path == "" || len(path) > maxPath:
		return Outcome{}, errors.New("path is blank or too long; give the path of the file to send")
	case slot >= 0:
	case len(s.attached) == wake.MaxFiles:
		return Outcome{}, finalf("an answer takes at most %d files", wake.MaxFiles)
	default:
		slot, s.attached = len(s.attached), append(s.attached, path)
	}
	return Outcome{Answer: inbox.FileName(path) + " will be sent with your answer.", Effect: Attach{Path: path, Slot: slot}}, nil
}

// ErrEmptyFile refuses a file that the chats would not take, and that is most likely unfinished.
var ErrEmptyFile = errors.New("it is empty")

// Refuse returns the refusal of a call whose file could not be taken.
func (a Attach) Refuse(cause error) error {
	return advisedError{fmt.Errorf("%.200q was not attached: %w", a.Path, cause)}
}
