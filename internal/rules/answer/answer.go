// Package answer holds the one rule for what a turn's answer is. Every runner
// tells a [Transcript] what its agent said and did, and returns what that makes of it.
package answer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// The last lines of an answer that is not whole.
const (
	CutByModel = "[cut: the model reached its token limit]"
	cutBySize  = "[cut: the answer was longer than 4 MiB]"
)

// A Transcript follows one turn. The zero value is ready to use.
type Transcript struct {
	finished []string // the replies that were complete before a steer entered
	texts    []string // the latest run of texts with no working tool between them
	worked   bool     // a working tool was called after texts
	cut      bool     // a token limit ended the last of texts
}

// Say adds one whole text of the model's.
func (t *Transcript) Say(text string) {
	if text = trim(text); text == "" {
		return
	}
	if t.worked {
		t.texts, t.worked = nil, false
	}
	t.texts, t.cut = append(t.texts, text), false
}

// Work notes a call of a working tool, which is any tool but rouse's own. What
// was said before it becomes the answer only if nothing is said after it.
func (t *Transcript) Work() { t.worked = true }

// CutOff notes that a token limit ended the model's latest response.
func (t *Transcript) CutOff() { t.cut = true }

// Finish notes that the model has completed a reply, and that a steer makes it go on.
// Whoever asked first is still owed that reply, whatever follows.
func (t *Transcript) Finish() {
	if reply := t.reply(); reply != "" && !IsSilence(reply) {
		t.finished = append(t.finished, reply)
	}
	t.texts, t.worked, t.cut = nil, false, false
}

// Answer returns the answer so far. That of a silent turn is its silence word alone.
func (t *Transcript) Answer() string {
	reply := t.reply()
	if len(t.finished) > 0 && (reply == "" || IsSilence(reply)) {
		return strings.Join(t.finished, "\n\n")
	}
	return strings.Join(append(slices.Clip(t.finished), reply), "\n\n")
}

func (t *Transcript) reply() string {
	if len(t.texts) == 0 {
		return ""
	}
	if last := t.texts[len(t.texts)-1]; IsSilence(last) {
		return last
	}
	// Models often repeat their report once a tool has answered.
	texts := slices.Compact(slices.DeleteFunc(slices.Clone(t.texts), IsSilence))
	if t.cut {
		texts = append(texts, CutByModel)
	}
	return strings.Join(texts, "\n\n")
}

// Clean returns what is kept of any runner's answer: valid text without
// reasoning or a stray silence word, trimmed, and cut with a mark if it is too long.
func Clean(text string) string {
	kept := trim(words.Valid(text)) // which may be the longer of the two
	if max(len(text), len(kept)) <= wake.MaxAnswer {
		return kept
	}
	return words.Prefix(kept, wake.MaxAnswer) + "\n\n" + cutBySize
}

func trim(text string) string { return withoutStraySilence(strings.TrimSpace(withoutReasoning(text))) }

// NotStarted ends an answer with why a worker was not started. It takes the place of a silence word, since the work stops there.
func NotStarted(text, worker string, why error) string {
	if text = Clean(text); IsSilence(text) {
		text = ""
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\n(The worker %s was not started: %v.)", text, words.Code(worker), why))
}
