package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/text/display"
)

// A turnPage prints a turn as it comes. It indents all outside text, so that none can pass for a heading.
type turnPage struct {
	out io.Writer
	now time.Time
	err error // of the first write that failed

	prompted bool
	midLine  bool
	saying   bool           // the last step was a text
	open     map[int]string // the tools of the calls that have had no result, by their numbers
}

func (p *turnPage) write(text string) {
	if p.err == nil && text != "" {
		_, p.err = io.WriteString(p.out, display.Text(text))
		p.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (p *turnPage) endLine() {
	if p.midLine {
		p.write("\n")
	}
}

func (p *turnPage) section(title, body string) {
	p.endLine()
	p.write("\n" + display.Line(title, 200) + "\n")
	p.body(body)
}

func (p *turnPage) body(text string) {
	for line := range strings.Lines(text) {
		if !p.midLine && line != "\n" {
			line = "    " + line
		}
		p.write(line)
	}
}

func (p *turnPage) heading(t api.TurnDetail) {
	p.write(turnHeading(t.Turn, p.now) + "  in " + t.Conversation + "\n")
}

// prompt prints the prompt, once there is one.
func (p *turnPage) prompt(t api.TurnDetail) {
	if !p.prompted && t.Prompt != "" {
		p.prompted = true
		p.section("Prompt", t.Prompt)
	}
}

func (p *turnPage) steps(steps []api.Step) {
	for _, s := range steps {
		if s.Kind == "text" && p.saying {
			p.body(s.Text)
			continue
		}
		title := p.title(s)
		if !s.Time.IsZero() {
			title += ", at " + s.Time.In(p.now.Location()).Format(time.TimeOnly)
		}
		p.section(title, s.Input+s.Text)
		if p.saying = s.Kind == "text"; !p.saying {
			p.endLine()
		}
	}
}

func (p *turnPage) title(s api.Step) string {
	switch s.Kind {
	case "call":
		p.open[s.Call] = s.Tool
		return fmt.Sprintf("Call %d: %s", s.Call, s.Tool)
	case "result":
		title := "Result"
		if s.Failed {
			title = "Error"
		}
		delete(p.open, s.Call)
		if s.Call != 0 {
			title += fmt.Sprint(" of call ", s.Call)
		}
		return title
	case "text":
		return "Said"
	case "steer":
		return "Steered"
	default:
		return "Notice"
	}
}

func (p *turnPage) ending(t api.TurnDetail) {
	defer p.endLine()
	if t.EndedAt.IsZero() {
		p.section(fmt.Sprintf("It is still running. `rouse show %d --follow` follows it to its end.", t.ID), "")
		return
	}
	var open []string
	for _, n := range slices.Sorted(maps.Keys(p.open)) {
		open = append(open, fmt.Sprintf("call %d: %s", n, p.open[n]))
	}
	if open != nil {
		p.section("No result is on record for", strings.Join(open, "\n"))
	}
	if t.Answer != "" {
		p.section("Answer", t.Answer)
	}
	p.section(fmt.Sprintf("Ended as %s after %s", t.Status, display.Took(t.EndedAt.Sub(t.StartedAt.Time), t.Crashed)), t.Reason)
	if t.Tree != nil {
		p.section("Tree", event.Tree(*t.Tree).Summary())
	}
	if u := t.Usage; u != (api.Usage{}) {
		usage := fmt.Sprintf("%d tokens in, %d out", u.InputTokens, u.OutputTokens)
		if u.USD > 0 {
			usage += ", " + display.USD(u.USD)
		}
		p.section("Usage", usage)
	}
	if sent := deliveryLines(t); sent != nil {
		p.section("Deliveries", strings.Join(sent, "\n"))
	}
}

// deliveryLines says where the answer went, and what else the turn has sent.
func deliveryLines(t api.TurnDetail) (lines []string) {
	for _, to := range t.Channels {
		if !slices.ContainsFunc(t.Deliveries, func(d api.Delivery) bool { return d.Kind == "answer" && d.Channel == to }) {
			lines = append(lines, "answer on "+to+": kept in the history")
		}
	}
	for _, d := range t.Deliveries {
		lines = append(lines, d.Summary())
	}
	return lines
}
