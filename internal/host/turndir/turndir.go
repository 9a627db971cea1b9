// Package turndir carries tool calls between rouse and an agent in another
// process, through a folder, so that the agent needs no path to the daemon.
//
// rouse writes turn.json there before a turn. A tool checks its call against
// that and appends it to requests.jsonl, or its refusal to refusals.jsonl, which
// rouse reads after the turn. The agent can write anything in the folder, so
// rouse trusts none of it.
package turndir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/wake"
)

// Env is the variable that tells an agent's process where its folder is.
const Env = "ROUSE_TURN_DIR"

const (
	turnFile     = "turn.json"
	requestsFile = "requests.jsonl"
	refusalsFile = "refusals.jsonl"
	endPipe      = "end"
	callsFile    = "calls.jsonl"
	calledPipe   = "called"
)

// A Dir is the turn folder of one context.
type Dir string

// turn is the content of turn.json.
type turn struct {
	tools.Snapshot
	Tools []wake.Tool `json:"tools"`
}

// Begin readies the folder for a turn, whatever an earlier one left in it.
func (d Dir) Begin(snapshot tools.Snapshot) error {
	data, err := json.Marshal(turn{snapshot, tools.Offered(snapshot.Grants)})
	if err != nil {
		return err
	}
	if err := d.reset(); err != nil {
		return fmt.Errorf("prepare the turn folder: %w", err)
	}
	// O_EXCL follows no link that a process left from an earlier turn may just have made.
	f, err := os.OpenFile(d.path(turnFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return fmt.Errorf("prepare the turn folder: %w", err)
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// End passes each line of the request file to visit: the request, or the error
// that it has. It returns the calls that the tools refused, and removes the turn's files.
func (d Dir) End(visit func(tools.Request, error)) tools.Refusals {
	defer func() { _ = d.reset() }() // Begin tries again, and reports it
	if d.replaced() {
		visit(tools.Request{}, errors.New("the turn folder was replaced by a link or a file"))
		return nil
	}
	_ = os.Remove(d.path(turnFile)) // from here on, a late call is told that the turn is over
	f, err := d.open(requestsFile, os.O_RDONLY)
	switch {
	case err == nil:
		readRequests(f, visit)
		_ = f.Close()
	case !errors.Is(err, os.ErrNotExist):
		visit(tools.Request{}, err)
	}
	return d.refusals()
}

// replaced reports whether something else stands in the folder's place, such as
// a link to another conversation's.
func (d Dir) replaced() bool {
	info, err := os.Lstat(string(d))
	return err == nil && !info.IsDir()
}

// reset leaves a folder that holds no file of a turn. It keeps the folder itself,
// which a warm agent's sandbox has mounted.
func (d Dir) reset() error {
	if d.replaced() {
		if err := os.Remove(string(d)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	err := os.Chmod(string(d), 0o700)
	for _, name := range []string{turnFile, requestsFile, refusalsFile, endPipe, callsFile, calledPipe, draftFile} {
		err = errors.Join(err, d.discard(name))
	}
	for slot := range wake.MaxFiles {
		err = errors.Join(err, d.discard(copyName(slot)))
	}
	return err
}

// discard removes an entry. If it is a folder that cannot be emptied, it is renamed instead.
func (d Dir) discard(name string) error {
	if os.RemoveAll(d.path(name)) == nil {
		return nil
	}
	return os.Rename(d.path(name), d.path("junk-"+rand.Text()))
}

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }
