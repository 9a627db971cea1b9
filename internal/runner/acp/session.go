package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

// serverName is what the agent calls the MCP server with rouse's tools.
const serverName = "rouse"

// A session is a running agent that holds one conversation's context.
type session struct {
	*conn
	profile      Profile
	grace        time.Duration
	zone         *time.Location // of the times in its words
	capabilities sdk.AgentCapabilities
	id           sdk.SessionId
	isNew        bool // it was made by this process, and has had no turn
	options      []sdk.SessionConfigOption
	preface      string          // instructions that the agent has yet to be given in a prompt
	servers      []sdk.McpServer // the operator's
	meta         object
}

// A lostError says that the agent itself could not load a context.
type lostError struct{ error }

// open starts the agent on the conversation's context, or afresh if that is lost.
// The context is given up only once a fresh start has worked, so that a missing
// key does not cost a conversation its past.
func (r *Runner) open(ctx context.Context, turn wake.Turn) (*session, error) {
	from := r.bookmark(turn.Conversation)
	s, err := r.resume(ctx, turn, from)
	lost, ok := errors.AsType[lostError](err)
	if ok {
		s, err = r.resume(ctx, turn, bookmark{})
	} else if from.Session == "" {
		lost.error = errors.New("another runner wrote it")
	}
	if err == nil && lost.error != nil && len(turn.Conversation.Context) > 0 {
		notice := fmt.Sprintf("%s cannot load the conversation's context, so it starts afresh: %v", r.profile.label(), lost)
		turn.Observe(wake.Activity{Notice: notice})
	}
	return s, err
}

// resume starts the agent at a bookmark.
func (r *Runner) resume(ctx context.Context, turn wake.Turn, from bookmark) (*session, error) {
	c := turn.Conversation
	if err := r.adoptMemory(c); err != nil {
		turn.Observe(wake.Activity{Notice: "not all of the memory folder could be kept: " + err.Error()})
	}
	moved := from.Session != "" && r.hasMoved(c)
	if moved {
		if err := r.beginMove(ctx, turn, from.Session); err != nil {
			return nil, r.profile.Advise(fmt.Errorf("moving the context of %s: %w", r.profile.label(), err))
		}
	}
	return r.start(ctx, c, grantOf(turn), func(s *session) error {
		if moved {
			if err := r.endMove(c, from.Session); err != nil {
				return lostError{fmt.Errorf("moving it: %w", err)}
			}
		}
		return r.openSession(s, turn, from)
	})
}

// start starts the agent, initializes the connection, and calls then.
func (r *Runner) start(ctx context.Context, c wake.Conversation, g grant, then func(*session) error) (*session, error) {
	spec, restrained := r.spec(c, g)
	servers, err := r.offerServers(ctx, &spec, g.approve || g.ask)
	if err != nil {
		return nil, err
	}
	s := &session{profile: r.profile, grace: r.grace, zone: r.ws.Zone(), servers: servers.servers, meta: object{}}
	merge(s.meta, restrained.meta)
	merge(s.meta, servers.meta)
	if s.conn, err = launch(r.ws, spec); err != nil {
		return nil, r.profile.Advise(err)
	}
	unbind := s.Bind(ctx)
	if err = s.initialize(); err == nil && slices.ContainsFunc(r.profile.KeyVariables, r.ws.For(c).HasEnv) {
		err = s.useKey()
	}
	if err == nil {
		err = then(s)
	}
	if !unbind() && err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, s.fail(fmt.Errorf("%s did not start: %w", r.profile.label(), err))
	}
	return s, nil
}

// fail ends the agent, and returns err with the end of its error output.
func (s *session) fail(err error) error {
	s.Stop()
	return s.profile.Explain(err, s.Stderr)
}

func (s *session) initialize() error {
	hello, err := call[sdk.InitializeResponse](s.conn, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
	})
	if err != nil {
		return fmt.Errorf("waiting for its ACP greeting: %w", err)
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of ACP, and rouse version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	s.capabilities = hello.AgentCapabilities
	return nil
}

func (s *session) useKey() error {
	if s.profile.keyMethod == "" {
		return nil
	}
	request := sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(s.profile.keyMethod)}
	if _, err := call[json.RawMessage](s.conn, sdk.AgentMethodAuthenticate, request); err != nil {
		return fmt.Errorf("having it use its key: %w", err)
	}
	return nil
}

// openSession has the agent load the session at a bookmark, or make one, and sets it up.
func (r *Runner) openSession(s *session, turn wake.Turn, from bookmark) error {
	request, err := r.sessionRequest(s, turn)
	if err != nil {
		return err
	}
	s.locked(func() { s.meter = meter{cost: from.cost, rollsBack: r.profile.costRollsBack} })
	if from.Session != "" {
		err = s.load(request, from.Session)
	} else if err = s.create(request); err == nil {
		err = errors.Join(r.writeNote(turn.Conversation, noteFile, string(s.id)), r.writeNote(turn.Conversation, placeFile, r.place(turn.Conversation)))
	}
	if err != nil {
		return err
	}
	if err := s.setMode(); err != nil {
		return err
	}
	model := r.model(turn.Conversation)
	if model == "" || r.profile.modelVariable != "" {
		return nil
	}
	return s.setModel(model)
}

// sessionRequest returns what every session is told. Instructions that the
// agent cannot take as a system prompt are left as the preface of s.
func (r *Runner) sessionRequest(s *session, turn wake.Turn) (sdk.NewSessionRequest, error) {
	c := turn.Conversation
	rouse, err := r.ws.LookPath("rouse")
	if err != nil {
		return sdk.NewSessionRequest{}, err
	}
	request := sdk.NewSessionRequest{
		Cwd: r.ws.For(c).Workdir(),
		McpServers: []sdk.McpServer{{Stdio: &sdk.McpServerStdio{
			Name: serverName, Command: rouse, Args: []string{"mcp"},
			Env: []sdk.EnvVariable{{Name: turndir.Env, Value: r.TurnDir(c)}},
		}}},
	}
	switch {
	case strings.TrimSpace(r.opts.Instructions) == "" || strings.Contains(r.profile.settings, "${instructions}"):
	case s.capabilities.SessionCapabilities.SystemPrompt != nil:
		request.SystemPrompt = &sdk.SystemPrompt{Mode: sdk.SystemPromptModeAppend, Content: blocks(r.opts.Instructions)}
	default:
		s.preface = "Standing instructions from your operator:\n" + r.opts.Instructions + "\n\n"
	}
	request.McpServers = append(request.McpServers, s.servers...)
	if r.profile.meta == "" && len(s.meta) == 0 {
		return request, nil
	}
	err = json.Unmarshal([]byte(mergeJSON(r.profile.meta, s.meta)), &request.Meta)
	return request, err
}

func (s *session) create(request sdk.NewSessionRequest) error {
	made, err := call[sdk.NewSessionResponse](s.conn, sdk.AgentMethodSessionNew, request)
	if err != nil {
		return fmt.Errorf("making a session: %w", err)
	}
	if made.SessionId == "" || len(made.SessionId) > maxSessionID {
		return fmt.Errorf("it gave its session the id %.40q", made.SessionId)
	}
	s.id, s.options, s.isNew = made.SessionId, made.ConfigOptions, true
	return nil
}

func (s *session) load(r sdk.NewSessionRequest, id sdk.SessionId) error {
	method := sdk.AgentMethodSessionLoad
	if s.capabilities.SessionCapabilities.Resume != nil {
		method = sdk.AgentMethodSessionResume // the same, without the replay
	} else if !s.capabilities.LoadSession {
		return lostError{errors.New("it keeps a context only while it runs")}
	}
	loaded, err := call[sdk.LoadSessionResponse](s.conn, method, sdk.LoadSessionRequest{
		SessionId: id, Cwd: r.Cwd, McpServers: r.McpServers, SystemPrompt: r.SystemPrompt, Meta: r.Meta,
	})
	if err == nil {
		s.id, s.options = id, loaded.ConfigOptions
		return nil
	}
	_, refused := errors.AsType[*runner.AgentError](err)
	exit, exited := errors.AsType[*process.ExitError](err)
	if refused && !errors.Is(err, runner.ErrKey) || exited && exit.Signal == 0 {
		return lostError{err}
	}
	return fmt.Errorf("loading its context: %w", err)
}

func (s *session) setMode() error {
	if s.profile.mode == "" {
		return nil
	}
	request := sdk.SetSessionModeRequest{SessionId: s.id, ModeId: sdk.SessionModeId(s.profile.mode)}
	if _, err := call[json.RawMessage](s.conn, sdk.AgentMethodSessionSetMode, request); err != nil {
		return fmt.Errorf("having it ask for permissions: %w", err)
	}
	return nil
}

func (s *session) setModel(model string) error {
	i := slices.IndexFunc(s.options, func(o sdk.SessionConfigOption) bool {
		return o.Select != nil && o.Select.Category != nil && *o.Select.Category == sdk.SessionConfigOptionCategoryModel
	})
	if i < 0 {
		return errors.New("it offers no choice of model over ACP; remove model, and name it in the agent's command or env")
	}
	option := s.options[i].Select
	request := sdk.SetSessionConfigOptionRequest{ValueId: &sdk.SetSessionConfigOptionValueId{
		SessionId: s.id, ConfigId: option.Id, Value: sdk.SessionConfigValueId(model),
	}}
	if _, err := call[json.RawMessage](s.conn, sdk.AgentMethodSessionSetConfigOption, request); err != nil {
		return fmt.Errorf("setting the model %q (its own choice is %q): %w", model, option.CurrentValue, err)
	}
	return nil
}

func blocks(text string) []sdk.ContentBlock { return []sdk.ContentBlock{sdk.TextBlock(text)} }
