package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/host/home"
	"github.com/rouse/rouse/wake"
)

const (
	// noteFile, in a context's folder, holds the id of its session. It finds the
	// session again if the daemon dies before any turn's outcome is stored.
	noteFile     = "acp-session"
	maxSessionID = 1 << 10
	maxNote      = 4 << 10
	maxCopy      = 1 << 30
)

// A bookmark is a conversation's stored context. It only names the session: the agent keeps the history.
type bookmark struct {
	Session sdk.SessionId `json:"session"`
	cost
}

// bookmark returns where a conversation left off, which is nowhere for a new one.
func (r *Runner) bookmark(c wake.Conversation) bookmark {
	var b bookmark
	if json.Unmarshal(c.Context, &b) == nil && b.Session != "" {
		return b
	}
	return bookmark{Session: sdk.SessionId(r.readNote(c, noteFile))}
}

// readNote returns the text of a file in a context's folder, or "".
func (r *Runner) readNote(c wake.Conversation, name string) string {
	return readSmall(r.ws.ContextDir(c.ContextID), name)
}

// readSmall returns the start of a file in a folder that the agent can write, or "".
func readSmall(dir, name string) string {
	text, _ := home.Home{Dir: dir}.Read(name, maxNote) // what is missing or no plain file reads as empty
	return string(text)
}

func (r *Runner) writeNote(c wake.Conversation, name, text string) error {
	dir := r.ws.ContextDir(c.ContextID)
	if err := os.RemoveAll(filepath.Join(dir, name)); err != nil { // the agent may have put a folder there
		return err
	}
	return home.Home{Dir: dir}.Replace(name, []byte(text))
}

// Fork copies the context of one conversation to another, and returns the
// other's [wake.Conversation.Context]. No turn may be running in either.
func (r *Runner) Fork(ctx context.Context, from, to wake.Conversation) ([]byte, error) {
	b := r.bookmark(from)
	if b.Session == "" {
		return nil, nil
	}
	r.pool.Forget(from) // an idle agent may not have written everything yet
	err := copyFolder(r.ws.ContextDir(from.ContextID), r.ws.ContextDir(to.ContextID))
	switch {
	case err != nil, r.ws.Sandboxed() && len(r.profile.contextPaths) > 0:
	case r.profile.journal.pattern != "" && r.journalHome(from) != r.journalHome(to):
		err = r.copyJournal(r.journalHome(from), r.journalHome(to), b.Session)
	case from.Guest && to.Guest && r.profile.contextPaths == nil: // an unknown agent's session may lie anywhere in the guest's home
		err = copyFolder(r.ws.For(from).Home(), r.ws.For(to).Home())
	default:
		b.Session, err = r.forkSession(ctx, to, b.Session)
	}
	if err != nil {
		err = fmt.Errorf("the context of %s cannot be copied: %w", from.Name, err)
		return nil, errors.Join(err, r.ws.Forget(to))
	}
	return json.Marshal(b)
}

// forkSession has the agent copy a session that lies in the HOME that all its conversations share.
func (r *Runner) forkSession(ctx context.Context, to wake.Conversation, id sdk.SessionId) (sdk.SessionId, error) {
	s, err := r.start(ctx, to, grant{}, func(*session) error { return nil })
	if err != nil {
		return "", err
	}
	defer s.Stop()
	if s.capabilities.SessionCapabilities.Fork == nil {
		if len(r.profile.contextPaths) > 0 {
			return "", fmt.Errorf("%s can be forked only in a sandbox", r.profile.label())
		}
		return "", errors.New("the agent does not offer ACP's session/fork")
	}
	defer s.Bind(ctx)()
	request := sdk.LoadSessionRequest{SessionId: id, Cwd: r.ws.For(to).Workdir(), McpServers: []sdk.McpServer{}}
	forked, err := call[sdk.NewSessionResponse](s.conn, sdk.AgentMethodSessionFork, request)
	if err != nil {
		return "", s.fail(err)
	}
	return forked.SessionId, nil
}

// copyFolder copies a folder that an agent wrote. Links are copied, not followed.
func copyFolder(from, to string) error {
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	return copyRoot(root, to)
}

func copyRoot(root *os.Root, to string) error {
	var size int64
	err := fs.WalkDir(root.FS(), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += min(info.Size(), maxCopy); size >= maxCopy {
			return fmt.Errorf("it holds %d GiB or more", maxCopy>>30)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	return os.CopyFS(to, root.FS())
}
