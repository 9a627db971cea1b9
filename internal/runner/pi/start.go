package pi

import (
	"cmp"
	"context"
	_ "embed" // for the extension
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

//go:embed extension.ts
var extension []byte

// The files that pi is given to read.
const (
	extensionFile    = "pi-extension.ts"
	instructionsFile = "pi-instructions.md"
)

// resume starts pi on the conversation's history, or afresh if that is lost.
func (r *Runner) resume(ctx context.Context, turn wake.Turn) (*conn, error) {
	h := r.history(turn.Conversation)
	session := []string{"--session", h.path(historyFile)}

	found, err := h.prepare()
	if err == nil {
		var c *conn
		if c, err = r.start(ctx, turn, session...); err == nil {
			if c.messages == 0 && len(turn.Conversation.Context) > 0 {
				turn.Observe(wake.Activity{Notice: "pi's history is gone, so the conversation starts afresh"})
			}
			return c, nil
		}
		if found && r.historyToBlame(ctx, turn, err) {
			err = fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	if !errors.Is(err, errDamaged) {
		return nil, err
	}
	kept, moveErr := h.setAside()
	if moveErr != nil {
		return nil, errors.Join(err, moveErr)
	}
	turn.Observe(wake.Activity{Notice: fmt.Sprintf("the conversation starts afresh, with its history kept as %s: %.300v", kept, err)})
	return r.start(ctx, turn, session...)
}

// historyToBlame reports whether pi, which failed to start, does start without the history.
// Only then is the history set aside, and not for a missing key or a kill.
func (r *Runner) historyToBlame(ctx context.Context, turn wake.Turn, failure error) bool {
	if exit, ok := errors.AsType[*process.ExitError](failure); !ok || exit.Status != 1 {
		return false
	}
	_, err := r.Try(ctx, turn)
	return err == nil
}

// start starts pi, and waits until it takes commands.
func (r *Runner) start(ctx context.Context, turn wake.Turn, session ...string) (*conn, error) {
	spec := workspace.Spec{
		Argv:         slices.Concat(r.opts.Command, []string{"--mode", "rpc", "--extension", r.ws.File(extensionFile)}, session),
		Conversation: turn.Conversation,
		Approve:      turn.Approve,
		Env:          map[string]string{},
		Files:        map[string][]byte{extensionFile: extension},
	}
	r.restrain(&spec, turn.Ask != nil)
	if model := cmp.Or(turn.Conversation.Overrides.Model, r.opts.Model); model != "" {
		spec.Argv = append(spec.Argv, "--model", model)
	}
	if r.opts.Instructions != "" {
		// As an argument, text that happens to name a file would be replaced by the file.
		spec.Files[instructionsFile] = []byte(r.opts.Instructions)
		spec.Argv = append(spec.Argv, "--append-system-prompt", r.ws.File(instructionsFile))
	}
	if err := r.addServers(ctx, &spec, turn.Approve || turn.Ask != nil); err != nil {
		return nil, err
	}
	c, err := launch(r.ws, spec)
	if err != nil {
		return nil, Program().Advise(err)
	}
	if err := c.awaitReady(ctx, turn); err != nil {
		c.Stop()
		if strings.Contains(c.Stderr.String(), "/login") { // it knows no model that it has a key for
			err = fmt.Errorf("%w: %w", runner.ErrKey, err)
		}
		return nil, Program().Explain(fmt.Errorf("pi did not start: %w", err), c.Stderr)
	}
	return c, nil
}

// readingTools are those of pi's that need no approval.
var readingTools = []string{"read", "ls", "grep", "find"}

// limits is the type Limits of extension.ts.
type limits struct {
	Tools   []string `json:"tools"`
	Folders []string `json:"folders"`
	Ask     bool     `json:"ask"`
}

// restrain keeps pi to the rights of the turn that spec describes.
func (r *Runner) restrain(spec *workspace.Spec, ask bool) {
	ws := r.ws.For(spec.Conversation)
	if !ws.Shared() && !ws.Sandboxed() { // the folders above a guest's are the operator's
		spec.Argv = append(spec.Argv, "--no-context-files", "--no-skills")
	}
	if spec.Approve {
		return
	}
	l := limits{Tools: readingTools, Ask: ask}
	if spec.Conversation.Guest {
		l.Folders = r.ws.Folders(spec.Conversation)
	}
	text, _ := json.Marshal(l) // it holds only text and a boolean
	spec.Env["ROUSE_PI_LIMITS"] = string(text)
}

// addServers has the extension register the operator's MCP servers.
func (r *Runner) addServers(ctx context.Context, spec *workspace.Spec, mayCall bool) error {
	servers, err := r.ws.AddServers(ctx, spec, mayCall)
	if err != nil || servers == nil {
		return err
	}
	text, err := json.Marshal(servers)
	spec.Env["ROUSE_PI_SERVERS"] = string(text)
	return err
}
