package wake

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// A Runner takes an agent's turns: up to [Agent.Parallel] at once, and never two with one [Conversation.ContextID].
// It may also be a [Forgetter], a [Forker], a [Rewinder], a [PromptLimiter], a [FileRunner] or an [Attacher].
type Runner interface {
	// Run takes one turn. An error fails it, and should say why in words that the
	// operator can act on; the reply's Usage and Context count even then. When
	// ctx ends, Run ends all that the turn started, and returns.
	Run(ctx context.Context, turn Turn) (Reply, error)
}

// ErrTooLong is what a runner's error wraps when the prompt does not fit its model.
// The turn's messages are then tried in smaller turns, and one that fits none fails alone.
var ErrTooLong = errors.New("the prompt is too long for the model")

// ErrNoRetry is what a runner's error wraps when no further attempt can succeed.
// The turn's messages then fail for good, whatever attempts they have left.
var ErrNoRetry = errors.New("no retry can succeed")

// A LimitError is what a runner's error wraps when its provider refuses requests for a while, as at a
// usage limit. The turn uses no attempt, and the agent starts no other turn before Until.
// Return it only for an error from the provider itself, never for text that a model or a tool wrote.
type LimitError struct {
	// Until is when the limit ends. If it is zero, rouse tries one turn at growing intervals.
	Until time.Time
	Err   error // what the provider said; it may be nil
}

// Error returns the provider's words, if there are any.
func (e *LimitError) Error() string {
	if e.Err == nil {
		return "the provider's limit is reached"
	}
	return e.Err.Error()
}

// Unwrap returns Err.
func (e *LimitError) Unwrap() error { return e.Err }

// A Forgetter is a [Runner] that keeps histories outside [Reply.Context].
type Forgetter interface {
	// Forget deletes a context's history. It is called when the context is cleared, when its run of a fresh
	// job is over, and in every process when its agent is erased. It must succeed if there is nothing to delete.
	Forget(Conversation) error
}

// A Forker is a [Runner] that can copy a context, as the command `rouse fork` asks it to.
type Forker interface {
	// Fork returns the [Conversation.Context] of the copy.
	Fork(ctx context.Context, from, to Conversation) ([]byte, error)
}

// A Rewinder is a [Runner] that can take a turn out of its context again, so that
// a job with nothing to say does not fill it.
type Rewinder interface {
	// Rewind is called right after Run, with the turn's Conversation, if no person started the
	// turn, it called no tool and it was silent. Its result is stored in place of [Reply.Context].
	// After an error the turn stays in the context; [errors.ErrUnsupported] is not reported.
	Rewind(ctx context.Context, c Conversation) ([]byte, error)
}

// A PromptLimiter is a [Runner] that knows how much its model can read.
type PromptLimiter interface {
	// PromptLimit returns how many bytes of messages may share one turn. It must answer at once.
	PromptLimit() int
}

// A Turn is one attempt at answering some messages. Its functions and Tools
// are safe for concurrent use, and are valid until Run returns. Only Ask may be nil.
type Turn struct {
	ID           int64 // new in each attempt
	Attempt      int   // from 1; it does not rise after a turn that used no attempt, as at a [LimitError]
	Agent        string
	Conversation Conversation

	// Prompt is what to give the model: Messages rendered, with outside text fenced.
	Prompt   string
	Messages []Message
	// MessageIDs has the id of each of Messages. They stay the same in every attempt.
	MessageIDs []int64
	// Files came with Messages, in that order. Prompt names them.
	Files []File

	// Tools are those of rouse's tools that this turn is granted.
	Tools []Tool
	// Call calls one of Tools. Its answer, or its error, is text for the model.
	Call func(name string, args json.RawMessage) (string, error)
	// Approve is the answer to give to the agent's permission requests.
	Approve bool
	// Ask shows the operator a call of one of the runner's own tools, with its whole input as JSON or
	// plain text, and waits for the answer. Make the call only if Ask returns nil. An error is text for
	// the model. The wait does not count towards [Limits.TurnTimeout].
	// Ask is nil unless the turn has [Grants.Ask]. If it is set, Approve is false.
	Ask func(ctx context.Context, tool, input string) error

	// Steers yields what the operator says while the turn runs. A runner that
	// cannot steer ignores it.
	Steers <-chan Steer
	// Observe tells those who watch, and the turn's transcript, what the agent is doing. It does not block.
	Observe func(Activity)
}

// A Conversation is the context that a turn runs in.
type Conversation struct {
	// Name is "main", or the address of a channel. It is "guest/ADDRESS" for guests on one of
	// the operator's channels, and "job/NAME" for the operator's schedule on one of the guests'.
	Name string

	// Guest tells that others than the operator write in this context.
	// A runner should keep the operator's files and keys from its turns.
	Guest bool

	// ContextID names the history that the turn continues. It is safe as a file
	// name, and differs once the conversation is cleared and for each run of a fresh job.
	ContextID string
	// Context is the last [Reply.Context] stored under ContextID, if any.
	Context []byte

	// Overrides are those of the job whose run this is, if it has any.
	Overrides Overrides
	// Tree names the run's working tree, if [Overrides.Worktree] is set. It is safe in the
	// name of a file or a git branch, and is the same in every turn and attempt of the run.
	Tree string
}

// A Reply is the outcome of a turn.
type Reply struct {
	Answer string
	Files  []File // go with Answer, which may then be empty; rouse reads them once Run has returned
	Usage  Usage
	// Context, unless nil, is stored with the outcome and comes back in the
	// conversation's next turn: a history, or the key to one kept elsewhere.
	Context []byte
}

// Usage is what a turn cost, as far as its runner knows.
type Usage struct {
	InputTokens  int64 // cached ones included
	OutputTokens int64
	USD          float64
}

// A Tool describes one of rouse's tools to a model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"` // the JSON Schema of its arguments
}

// A Steer is an operator's message, offered to a running turn. It enters after
// the current batch of tool calls.
type Steer struct {
	Prompt string
	// Taken must be called, before Run returns, if and only if the agent got
	// Prompt in this turn. A message that was not taken waits for the next turn.
	Taken func()
}

// An Activity is one thing that happened in a turn. One of Text, Tool, Result and Notice is set.
// Report each whole: rouse redacts it, and marks what it has to cut.
type Activity struct {
	Text   string // the next piece of what the agent says
	Tool   string // a tool that it calls, with the arguments in Input
	Input  string
	Result *ToolResult // of a call that was reported before
	CallID string      // ties a result to its call; may be empty where calls never overlap
	Notice string      // something for the operator to know, such as a context that was lost
}

// A ToolResult is what a tool gave back to the agent.
type ToolResult struct {
	Text   string
	Failed bool
}
