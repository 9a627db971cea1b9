package wake

import (
	"context"
	"io"
)

// The limits on files.
const (
	MaxFileSize = 25 << 20 // the most bytes of one file
	MaxFiles    = 10       // the most files of one message, or of one answer
)

// A File is what a person sent with a message, or what an agent attached to its answer.
type File struct {
	Name string // with no folder
	Size int64  // in bytes; leave it 0 if you do not know it
	Path string // where the agent finds it; set only in the [Turn] of a [FileRunner]
	// Open returns the content from its start. It may be called more than once.
	Open func(context.Context) (io.ReadCloser, error)
}

// A FileRunner is a [Runner] whose agent opens files by their paths.
type FileRunner interface {
	// FileDir returns an absolute path, below which rouse puts the files of a context's messages
	// before their turn. The agent should be able to read that folder and not to change it.
	// The runner removes it when it is done with the context.
	FileDir(Conversation) string
}

// An Attacher is a [Runner] whose agent has files, and so is offered the tool attach.
// A turn that a guest began gets it only with [Grants.Approve] or [Grants.Ask].
type Attacher interface {
	// OpenAttachment opens the file that the model names in a turn. The path is the model's own
	// text, so refuse whatever the agent may not read. An error is text for the model.
	// approve is [Turn.Approve]. With [Grants.Ask], the operator is asked about a path that is
	// refused. If they approve, OpenAttachment is called again with approve set.
	OpenAttachment(ctx context.Context, c Conversation, approve bool, path string) (io.ReadCloser, error)
}
