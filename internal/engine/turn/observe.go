package turn

import (
	"strings"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/transcript"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

const (
	maxNoted = 200 // how many calls, and how many notices, a turn's record lists
	// maxBrief is how many bytes of a call that list, the log and the event stream show. The transcript has more.
	maxBrief = 500
)

// observe adds an activity to the transcript and the record, and passes it on to those who watch, all without secrets.
func (r *Running) observe(a wake.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case a.Text != "":
		r.show(r.said.next(a.Text))
	case a.Result != nil:
		r.noteResult(a.CallID, *a.Result)
	case a.Tool != "":
		r.endText()
		r.noteCall(a.CallID, a.Tool, a.Input)
	case a.Notice != "":
		r.endText()
		r.noteNotice(r.scrubExcerpt(a.Notice))
	}
}

// observeShellCall records a call that the agent made with `rouse tool`, which its runner does not see.
func (r *Running) observeShellCall(tool, input string, result wake.ToolResult) {
	const id = "rouse tool"
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteCall(id, tool, input)
	r.noteResult(id, result)
}

// transcribe adds a notice to the transcript alone, for a fact that has an event of its own.
func (r *Running) transcribe(notice string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.Note(r.env.Now(), transcript.Notice, notice)
	r.storeWithin(storeCallsWithin)
}

// The rest are called with the lock held.

// endText shows the text that was held back, unless the agent has broken off in the middle of a secret.
func (r *Running) endText() { r.show(r.scrubExcerpt(r.said.rest())) }

func (r *Running) show(text string) {
	if text != "" {
		r.record.Say(r.env.Now(), text)
		r.storeWithin(storeTextWithin)
		r.env.Observe(&r.claim, wake.Activity{Text: text})
	}
}

func (r *Running) noteCall(id, tool, input string) {
	tool, input = r.clean(tool), r.clean(input)
	r.record.Call(r.env.Now(), id, tool, input)
	r.storeWithin(storeCallsWithin)
	call := state.Call{Tool: brief(tool), Input: brief(input)}
	if len(r.outcome.Calls) < maxNoted {
		r.outcome.Calls = append(r.outcome.Calls, call)
	}
	r.env.Observe(&r.claim, wake.Activity{Tool: call.Tool, Input: call.Input})
}

func brief(text string) string { return words.Shorten(text, maxBrief) }

func (r *Running) noteResult(id string, result wake.ToolResult) {
	r.record.Result(r.env.Now(), id, r.clean(result.Text), result.Failed)
	r.storeWithin(storeCallsWithin)
}

func (r *Running) noteNotice(text string) {
	r.record.Note(r.env.Now(), transcript.Notice, text)
	r.storeWithin(storeTextWithin)
	if len(r.outcome.Notices) < maxNoted {
		r.outcome.Notices = append(r.outcome.Notices, text)
	}
	r.env.Observe(&r.claim, wake.Activity{Notice: text})
}

// clean removes the secrets from a text, and also the start of a secret with which a shortened text may end.
func (r *Running) clean(text string) string {
	const searched = 2 << 10 // that search is too slow for all of a long text
	if len(text) <= searched {
		return r.scrubExcerpt(text)
	}
	text = r.scrub(text)
	end := words.Suffix(text, searched)
	return strings.TrimSuffix(text, end) + r.scrubExcerpt(end)
}
