package chat

import (
	"slices"
	"strings"
)

// Enclosed collects the paragraphs of [Incoming.Enclosed].
type Enclosed []string

// Add adds a text under a label, unless it is blank.
func (e *Enclosed) Add(label, text string) {
	if strings.TrimSpace(text) != "" {
		*e = append(*e, label+":\n"+text)
	}
}

// Name adds an attachment that the agent does not get.
func (e *Enclosed) Name(attachment string) {
	*e = append(*e, strings.TrimSpace("Attached, and not opened: "+attachment))
}

func (e Enclosed) String() string { return Paragraphs(e...) }

// Lines joins the texts that are not blank, each on a line of its own.
func Lines(texts ...string) string { return join(texts, "\n") }

// Paragraphs is like [Lines], with a blank line between the texts.
func Paragraphs(texts ...string) string { return join(texts, "\n\n") }

func join(texts []string, gap string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.TrimSpace(text) == "" }), gap)
}
