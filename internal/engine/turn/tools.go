package turn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/wake"
)

// A toolbox takes a turn's calls of rouse's tools.
type toolbox interface {
	call(name string, args json.RawMessage) (string, error)
	// close refuses all further calls, and returns those that were made.
	close() calls
}

// calls are what an agent asked of rouse's tools in one turn.
type calls struct {
	accepted []tools.Request
	workers  map[int]tools.Spawn // what the calls of spawn would start, by their index in accepted
	refused  tools.Refusals      // the model was told of these
	forged   tools.Refusals      // lines of the request file that no tool wrote
}

func (c *calls) accept(request tools.Request, effect tools.Effect) {
	if worker, ok := effect.(tools.Spawn); ok {
		if c.workers == nil {
			c.workers = map[int]tools.Spawn{}
		}
		c.workers[len(c.accepted)] = worker
	}
	c.accepted = append(c.accepted, request)
}

// openTools returns the turn's toolbox, which calls end once it has refused too many calls.
func (r *Running) openTools(ctx context.Context, end func(), ask askFunc) (toolbox, error) {
	runner, ok := r.claim.Agent.Runner.(tools.FolderRunner)
	if !ok {
		return &inProcess{turn: r, ctx: ctx, end: end, ask: ask}, nil
	}
	snapshot, err := r.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if attacher, ok := runner.(tools.FolderAttacher); ok {
		snapshot.Readable = attacher.Readable(r.claim.Conversation, snapshot.Grants.Grants)
	}
	f := folder{turn: r, dir: turndir.Dir(runner.TurnDir(r.claim.Conversation)), snapshot: snapshot}
	if err := f.dir.Begin(snapshot); err != nil {
		return nil, err
	}
	if f.stopWatching, err = f.dir.OnTooManyRefusals(end); err != nil { // some file systems have no pipes
		f.stopWatching = func() {}
		r.observe(wake.Activity{Notice: "refused tool calls cannot end this turn early: " + err.Error()})
	}
	f.stopListening = f.dir.OnCalls(r.observeShellCall)
	return f, nil
}

func (r *Running) snapshot(ctx context.Context) (s tools.Snapshot, err error) {
	err = r.retryStore(ctx, func() (err error) {
		s, err = r.env.Store.Snapshot(ctx, r.claim)
		return err
	})
	return s, err
}

// inProcess serves a runner inside this process. It reads the store only once a
// tool is called, which most turns never do.
type inProcess struct {
	turn *Running
	ctx  context.Context
	end  func()
	ask  askFunc // nil without the grant

	mu      sync.Mutex
	session *tools.Session
	made    calls
	closed  bool
}

func (p *inProcess) call(name string, args json.RawMessage) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return "", errors.New("the turn is over")
	case p.made.refused.TooMany():
		return "", tools.ErrRefusedTooOften
	case p.session == nil:
		snapshot, err := p.turn.snapshot(p.ctx)
		if err != nil {
			return "", err
		}
		p.session = tools.NewSession(snapshot)
	}
	request := tools.Request{Tool: name, Args: bytes.Clone(args)}
	before := *p.session
	outcome, err := p.session.Call(request, p.turn.env.Now())
	if attach, ok := outcome.Effect.(tools.Attach); ok {
		if err = p.attach(attach); err != nil {
			*p.session = before
		}
	}
	if err != nil {
		if p.made.refused = append(p.made.refused, tools.NewRefusal(name, err)); p.made.refused.TooMany() {
			p.end()
		}
		return "", err
	}
	p.made.accept(request, outcome.Effect)
	return outcome.Answer, nil
}

// attach has the runner open the file, since only the runner knows what its agent can read. If the agent cannot read the file
// without approval, and the turn may ask, the operator is asked.
func (p *inProcess) attach(a tools.Attach) error {
	c, approved := &p.turn.claim, p.session.Grants.Approve
	open := func(ctx context.Context) (io.ReadCloser, error) {
		return c.Agent.Runner.(wake.Attacher).OpenAttachment(ctx, c.Conversation, approved, a.Path) // only an Attacher is offered this tool
	}
	if p.ask != nil {
		readable, err := open(p.ctx)
		if err == nil {
			_ = readable.Close()
		} else if denial := p.ask(p.ctx, "attach", a.Path); denial != nil {
			return a.Refuse(denial)
		}
		approved = err != nil
	}
	if err := p.turn.attach(p.ctx, a.Slot, wake.File{Name: a.Path, Open: open}); err != nil {
		return a.Refuse(err)
	}
	return nil
}

func (p *inProcess) close() calls {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	return p.made
}

// folder serves a [tools.FolderRunner].
type folder struct {
	turn          *Running
	dir           turndir.Dir
	snapshot      tools.Snapshot
	stopWatching  func()
	stopListening func()
}

func (f folder) call(name string, args json.RawMessage) (string, error) {
	return f.dir.Call(name, args, f.turn.env.Now())
}

// close checks each line of the request file against the tools' snapshot. The tools write only calls that pass, so a line that
// fails was forged by the agent.
func (f folder) close() (made calls) {
	f.stopWatching()
	f.stopListening()
	session := tools.NewSession(f.snapshot)
	refused := f.dir.End(func(request tools.Request, err error) {
		var outcome tools.Outcome
		if err == nil {
			outcome, err = session.Replay(request)
		}
		if attach, ok := outcome.Effect.(tools.Attach); ok {
			err = f.turn.copies.Take(f.dir, attach)
		}
		if err != nil {
			made.forged = append(made.forged, tools.NewRefusal(request.Tool, err))
			return
		}
		made.accept(request, outcome.Effect)
	})
	made.refused = refused
	return made
}
