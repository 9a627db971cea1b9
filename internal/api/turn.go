package api

import "strings"

// A Turn is the record of one attempt.
type Turn struct {
	ID           int64     `json:"id"`
	Agent        string    `json:"agent"`
	Conversation string    `json:"conversation"`
	Status       string    `json:"status" enum:"running,ok,silent,failed,stopped,interrupted"`
	Reason       string    `json:"reason,omitempty" doc:"Why it failed, was interrupted or was silent, and what the proxy held back."`
	Attempt      int       `json:"attempt"`
	StartedAt    Time      `json:"startedAt"`
	EndedAt      Time      `json:"endedAt"`
	Crashed      bool      `json:"crashed,omitempty" doc:"rouse died during it. endedAt is then the time of its last recorded step, so it may have run for longer."`
	RetriedIn    int64     `json:"retriedIn,omitempty" doc:"The latest turn that has taken its messages again."`
	Messages     []Message `json:"messages" nullable:"false"`
	Calls        []Call    `json:"calls" nullable:"false" doc:"The first 200 tool calls, each cut at 500 bytes. The transcript has them whole."`
	Answer       string    `json:"answer"`
	Files        []File    `json:"files,omitempty" nullable:"false" doc:"Those that go with the answer."`
	Channels     []string  `json:"channels" nullable:"false" doc:"Where the answer was sent."`
	Usage        Usage     `json:"usage"`
	Tree         *TurnTree `json:"tree,omitempty" doc:"The run's working tree as the turn left it, if the run had changed anything."`
}

// A TurnDetail is all that is recorded of a turn.
type TurnDetail struct {
	Turn
	Prompt     string     `json:"prompt" doc:"What the model was given. In a running turn it may be empty for the first second."`
	Deliveries []Delivery `json:"deliveries" nullable:"false"`
}

// A Call is a tool call.
type Call struct {
	Tool  string `json:"tool"`
	Input string `json:"input"`
}

// Usage is what a turn cost, as far as its runner knows.
type Usage struct {
	InputTokens  int64   `json:"inputTokens"`
	OutputTokens int64   `json:"outputTokens"`
	USD          float64 `json:"usd"`
}

// A Transcript is what an agent did in a turn, in order.
type Transcript struct {
	Steps []Step `json:"steps" nullable:"false"`
	Next  int    `json:"next" doc:"Pass this as the parameter after, to get the steps that follow these."`
	Ended bool   `json:"ended" doc:"No step will follow."`
}

// A Step is one entry of a transcript. Where its input or text was cut, a mark in it says so.
type Step struct {
	Kind   string `json:"kind" enum:"text,call,result,steer,notice" doc:"A text is the next piece of what the agent says."`
	Time   Time   `json:"time"`
	Call   int    `json:"call,omitempty" doc:"Numbers a call from 1, and ties its result to it."`
	Tool   string `json:"tool,omitempty"`
	Input  string `json:"input,omitempty" doc:"Of a call."`
	Text   string `json:"text,omitempty" doc:"Of any other step."`
	Failed bool   `json:"failed,omitempty" doc:"The tool has reported an error."`
}

// AppendSteps is like append, but joins adjacent text steps, since a text is stored in pieces as it arrives.
func AppendSteps(joined []Step, steps ...Step) []Step {
	for _, s := range steps {
		if last := len(joined) - 1; last >= 0 && s.Kind == "text" && joined[last].Kind == "text" {
			joined[last].Text += s.Text
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// EndsWithAnswer reports whether the last of some joined steps is the answer, which a reader should then see only once.
func EndsWithAnswer(steps []Step, answer string) bool {
	last := len(steps) - 1
	return last >= 0 && steps[last].Kind == "text" && strings.TrimSpace(steps[last].Text) == answer
}
