package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// A question is a call as the operator is asked about it.
type question struct{ tool, input string }

// A callDetails is all that the agent has reported of a call. Some agents report it in the
// request for permission, some before it, and some never give the arguments.
type callDetails struct {
	title     string
	arguments map[string]json.RawMessage
	content   []sdk.ToolCallContent
	locations []sdk.ToolCallLocation
	abridged  bool // Gemini CLI gives only a summary of the arguments of an MCP tool
}

func (a *callDetails) add(u sdk.ToolCallUpdate) {
	if title, _ := u.Title.Value(); title != "" {
		a.title = title
	}
	if raw, _ := u.RawInput.Value(); len(raw) > 0 {
		var told map[string]json.RawMessage
		if json.Unmarshal(raw, &told) != nil {
			told = map[string]json.RawMessage{"input": raw}
		}
		if a.arguments == nil {
			a.arguments = told
		}
		maps.Copy(a.arguments, told)
	}
	if content, _ := u.Content.Value(); len(content) > 0 {
		a.content = content
	}
	if locations, _ := u.Locations.Value(); len(locations) > 0 {
		a.locations = locations
	}
	var gemini struct{ MCP *struct{} }
	if meta, _ := u.Meta.Value(); meta.Get("gemini-cli", &gemini) == nil && gemini.MCP != nil {
		a.abridged = true
	}
}

// A description stands in for arguments that the agent does not give.
type description struct {
	Call    string   `json:"call"`
	Details []string `json:"details,omitempty"`
	Edits   []edit   `json:"edits,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

// An edit replaces some lines of a file.
type edit struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new"`
}

var errIncompleteCall = errors.New("the agent does not tell the whole call, so the operator cannot be asked")

// question returns the call whole, or an error if the agent has not told enough of it.
func (c *toolCall) question() (*question, error) {
	var input any = c.details.arguments
	if len(c.details.arguments) == 0 {
		d := c.details.describe()
		if c.details.abridged || !d.isComplete(c.kind, len(c.details.locations)) {
			return nil, errIncompleteCall
		}
		input = d
	}
	tool := c.title
	if c.kind != "" && c.kind != sdk.ToolKindOther { // the title may then be the model's to write
		tool = string(c.kind)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(input)
	return &question{cmp.Or(c.name, tool, "tool"), text.String()}, err
}

func (a *callDetails) describe() description {
	d := description{Call: a.title}
	for _, part := range a.content {
		switch {
		case part.Diff != nil:
			d.Edits = append(d.Edits, newEdit(part.Diff.Path, orZero(part.Diff.OldText), part.Diff.NewText))
		case part.Content != nil && part.Content.Content.Text != nil:
			d.Details = append(d.Details, part.Content.Content.Text.Text)
		}
	}
	for _, location := range a.locations {
		if !slices.ContainsFunc(d.Edits, func(e edit) bool { return e.Path == location.Path }) { // such as a file that Codex moves away
			d.Paths = append(d.Paths, location.Path)
		}
	}
	return d
}

// isComplete reports whether d describes the whole call. files is how many the call touches.
func (d description) isComplete(kind sdk.ToolKind, files int) bool {
	switch kind {
	case sdk.ToolKindEdit: // Codex gives an edit for each hunk, and none for a file whose diff is large
		edited := map[string]bool{}
		for _, e := range d.Edits {
			edited[e.Path] = true
		}
		return len(edited) >= max(files, 1)
	case sdk.ToolKindFetch: // Gemini CLI cuts the text that has the URLs at 100 characters
		return !strings.HasSuffix(d.Call, `..."`)
	case sdk.ToolKindThink: // it names a subagent, and not its task
		return false
	default:
		return true
	}
}

// newEdit leaves out the lines that stay as they are, but for a few around the change.
func newEdit(path, before, after string) edit {
	const kept = 3
	from, to := strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")
	shorter := min(len(from), len(to))
	var head, tail int
	for head < shorter && from[head] == to[head] {
		head++
	}
	for head+tail < shorter && from[len(from)-1-tail] == to[len(to)-1-tail] {
		tail++
	}
	head, tail = max(head-kept, 0), max(tail-kept, 0)
	return edit{path, strings.Join(from[head:len(from)-tail], ""), strings.Join(to[head:len(to)-tail], "")}
}
