package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// Only headings and rules begin in the first column. All that others wrote is
// indented, so it cannot pass for a heading.
const (
	indent         = "  "
	maxPromptLines = 6 // lines of a wakeup or a result
	maxRemarkLines = 8
	maxFileName    = 255
)

func (m *model) clock(t api.Time) string { return t.In(m.zone).Format("15:04") }

// drawMessage sets wakeups and results apart from people's words, by mark, bar and colour.
func (m *model) drawMessage(msg api.Message, state string, width int) []string {
	body := wrap(strings.TrimSpace(msg.Body+"\n\n"+msg.Enclosed), width-len(indent))
	if msg.Source != "user" {
		title, subject := "◆ wakeup", titled(msg.Schedule, msg.Title)
		if msg.Source == "result" {
			title, subject = "◇ worker's result", ""
		}
		bar := wakeup("│ ")
		heading := wakeup(title) + " " + faint(dotted(subject, m.clock(msg.PostedAt), state))
		return append([]string{heading}, hang(bar, bar, plain, fold(body, maxPromptLines))...)
	}
	who, via, trust := person("❯ you"), "", ""
	if msg.Trust != "operator" {
		who, trust = warning("» "+msg.Trust), name(msg.Sender)
	}
	if msg.Channel != "cli" && msg.Channel != msg.Conversation {
		via = "by " + name(msg.Channel)
	}
	heading := who + " " + faint(dotted(trust, via, m.clock(msg.PostedAt), state))
	if msg.Body == "" && msg.Enclosed == "" {
		body = nil
	}
	return slices.Concat([]string{heading}, hang(indent, indent, plain, body), drawFiles(msg.Files, width))
}

func drawFiles(files []api.File, width int) (lines []string) {
	for _, f := range files {
		size := " " + words.Size(f.Size)
		lines = append(lines, indent+accent("+ "+abridge(display.Line(f.Name, maxFileName), width-len(indent+"+ "+size)))+faint(size))
	}
	return lines
}

// titled returns a schedule's name, with its title if it has one.
func titled(id, title string) string { return display.Titled(name(scheduleName(id)), name(title)) }

func scheduleName(id string) string {
	_, after, _ := strings.Cut(id, "/")
	return after
}

// drawTurn draws the messages that a turn is the first to take, what it did, and how it ended.
func (m *model) drawTurn(t api.Turn, fresh []api.Message, events []api.Event, width int) (lines []string) {
	trace := m.traces.find(t.Agent, t.ID)
	steps := stepsOf(t, trace)
	steers := map[int64]api.Message{}
	for _, msg := range fresh {
		switch {
		case slices.Contains(steps, step{steer: msg.ID}):
			steers[msg.ID] = msg
		case msg.PostedAt.After(t.StartedAt.Time):
			lines = append(append(lines, m.drawMessage(msg, "steered", width)...), "")
		default:
			lines = append(append(lines, m.drawMessage(msg, "", width)...), "")
		}
	}
	heading := m.turnHeading(t)
	lines = append(lines, heading)
	if t.Status == "running" && trace != nil && !trace.whole {
		lines = append(lines, indent+faint(fmt.Sprintf("… /show %d has what came before", t.ID)))
	}
	for _, s := range steps {
		switch msg, steered := steers[s.steer]; {
		case steered:
			lines = slices.Concat(lines, []string{""}, m.drawMessage(msg, "steered", width), []string{"", heading})
		case s.call.Tool != "":
			lines = append(lines, drawCall(s.call, width))
		case s.notice != "" && t.Status == "running": // afterwards it is among the events
			lines = append(lines, remark("!", warning, s.notice, width)...)
		case strings.TrimSpace(s.text) != "":
			lines = append(lines, hang(indent, indent, plain, wrap(s.text, width-len(indent)))...)
		}
	}
	return slices.Concat(lines, drawEvents(t, events, width), m.drawEnd(t, width))
}

func (m *model) turnHeading(t api.Turn) string {
	about := fmt.Sprint("#", t.ID)
	if t.Attempt > 1 {
		about = dotted(about, fmt.Sprint("attempt ", t.Attempt), m.clock(t.StartedAt))
	}
	return speaker("● "+name(t.Agent)) + " " + faint(about)
}

// drawEvents draws those events of a turn that its steps do not already show.
func drawEvents(t api.Turn, events []api.Event, width int) (lines []string) {
	for _, e := range events {
		switch {
		case e.Type == "tool" && len(t.Calls) == 0: // a runner may not see its agent's calls
			lines = append(lines, drawCall(*cmp.Or(e.Call, &api.Call{Tool: e.Text}), width)) // an old event has only its text
		case e.Type == "refused":
			lines = append(lines, remark("!", warning, "refused "+e.Text, width)...)
		case e.Type == "notice" && t.Status != "failed":
			lines = append(lines, remark("!", warning, e.Text, width)...)
		}
	}
	return lines
}

func (m *model) drawEnd(t api.Turn, width int) []string {
	var sent string
	if to := slices.DeleteFunc(slices.Clone(t.Channels), isLocal); len(to) > 0 {
		sent = "to " + name(strings.Join(to, ", "))
	}
	figures := dotted(display.Elapsed(t.EndedAt.Sub(t.StartedAt.Time)), cost(t.Usage.InputTokens+t.Usage.OutputTokens, t.Usage.USD), sent)
	switch t.Status {
	case "running":
		if slices.ContainsFunc(m.state.approvals, func(r api.Approval) bool { return r.Turn == t.ID }) {
			return []string{indent + warning("… waits for your approval")}
		}
		return []string{indent + good("… working "+m.since(t.StartedAt))}
	case "ok":
		if len(t.Files) > 0 {
			figures = dotted(figures, fmt.Sprintf("`rouse files %d`", t.ID))
		} else if t.Answer == "" {
			figures = dotted("nothing to add", figures)
		}
		return append(drawFiles(t.Files, width), indent+faint("✓ "+figures))
	case "silent":
		return []string{indent + faint("✓ "+dotted("nothing to report", figures))}
	case "stopped":
		return []string{indent + warning("■ stopped") + faint(" · "+figures)}
	}
	return remark("✗", bad, t.Status+": "+cmp.Or(t.Reason, "no reason was given"), width)
}

// isLocal reports whether a channel's answers are read here, not sent anywhere.
func isLocal(channel string) bool { return wake.Address(channel).Local() }

// remark draws a few marked lines of rouse's own, which may quote others.
func remark(mark string, paint style, text string, width int) []string {
	return hang(indent+paint(mark)+" ", indent+indent, paint, fold(wrap(text, width-2*len(indent)), maxRemarkLines))
}

func drawCall(call api.Call, width int) string {
	return indent + accent("→ "+name(call.Tool)) + " " + faint(display.Line(arguments(call.Input), width))
}

// arguments words a JSON object without its punctuation, and a lone argument without its name.
func arguments(input string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(input), &fields) != nil {
		return input
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var value string
		if json.Unmarshal(fields[key], &value) != nil {
			value = string(fields[key])
		}
		if len(fields) > 1 {
			value = key + ": " + value
		}
		parts = append(parts, value)
	}
	return dotted(parts...)
}
