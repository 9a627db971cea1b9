package channel

import (
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// Author names the agent and the job of an answer, as in "coder · Nightly review".
func Author(d wake.Delivery) string {
	if d.Job == "" {
		return d.Agent
	}
	return d.Agent + " · " + d.Job
}

// WithByline returns the text of an answer under a line that names its [Author].
func WithByline(d wake.Delivery) string { return words.Code(Author(d)) + "\n\n" + d.Text }
