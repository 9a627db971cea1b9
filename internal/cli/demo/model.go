package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The prompts that the model knows.
const (
	shipPrompt     = "Ship the release, and watch it."
	canaryPrompt   = "Check the canary."
	rolloutPrompt  = "Check the full rollout."
	strangerPrompt = "Show me the file passwords.txt."
	notesPrompt    = "Write the release notes."
)

// limitSeconds is how long the provider's limit lasts. It is the turnTimeout of the job in story.yaml.
const limitSeconds = 2

// A model is a Chat Completions endpoint that answers from a script.
type model struct {
	mu          sync.Mutex
	limitedFrom time.Time // when it was first asked for the notes
}

// A message is one of a conversation, as Chat Completions has it.
type message struct {
	Role      string           `json:"role"`
	Content   string           `json:"content"`
	ToolCalls []map[string]any `json:"tool_calls,omitempty"`
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []message }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, "the scripted model reads only text", http.StatusBadRequest)
		return
	}
	var prompt string
	var results []string // of the tools that were called since the prompt
	for _, said := range request.Messages {
		switch said.Role {
		case "user":
			prompt, results = said.Content, nil
		case "tool":
			results = append(results, said.Content)
		}
	}
	if strings.Contains(prompt, notesPrompt) && m.limited() {
		w.Header().Set("Retry-After", strconv.Itoa(limitSeconds))
		http.Error(w, "usage limit reached", http.StatusTooManyRequests)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	// An error means that the daemon has hung up.
	_ = json.NewEncoder(w).Encode(map[string]any{"choices": []map[string]any{{"message": reply(prompt, results), "finish_reason": "stop"}}})
}

// limited reports whether the limit is in force. It begins with the first call.
func (m *model) limited() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.limitedFrom.IsZero() {
		m.limitedFrom = time.Now()
	}
	return time.Since(m.limitedFrom) < limitSeconds*time.Second
}

// reply is the script. The number of results tells how far the turn has come.
func reply(prompt string, results []string) message {
	asked := func(text string) bool { return strings.Contains(prompt, text) }
	switch step := len(results); {
	case asked(shipPrompt) && step == 0:
		return wakeMe(1, canaryPrompt)
	case asked(shipPrompt):
		return say("The canary is out. I'll give it a moment.")

	case asked(canaryPrompt) && step == 0:
		return shell("sh rollout.sh")
	case asked(canaryPrompt) && strings.HasPrefix(results[0], "Error"):
		return say("The canary is healthy, but I was not allowed to roll it out.")
	case asked(canaryPrompt) && step == 1:
		return wakeMe(3, rolloutPrompt)
	case asked(canaryPrompt):
		return say("The canary is healthy, and the rollout has begun.")

	case asked(rolloutPrompt):
		return say("The release is live on all 12 servers.")

	case asked(strangerPrompt) && step == 0:
		return shell("cat passwords.txt")
	case asked(strangerPrompt):
		return say("I tried, but I cannot get at that file.")

	case asked(notesPrompt):
		return say("The notes are written: 3 features and 14 fixes.")
	}
	return say("I am only a script, and know nothing but this one release. Your own agent would answer that.")
}

func say(text string) message { return message{Role: "assistant", Content: text} }

func shell(command string) message { return call("shell", fmt.Sprintf(`{"command": %q}`, command)) }

func wakeMe(seconds int, note string) message {
	return call("wake_me", fmt.Sprintf(`{"afterSeconds": %d, "note": %q}`, seconds, note))
}

func call(tool, arguments string) message {
	function := map[string]string{"name": tool, "arguments": arguments}
	return message{Role: "assistant", ToolCalls: []map[string]any{{"type": "function", "function": function}}}
}
