package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// selection returns the index of the selected schedule. The model keeps its id, so a change in the list
// does not select another. If that schedule is gone, the one after it is selected.
func (m *model) selection() int {
	list := m.state.schedules.Items
	if i := slices.IndexFunc(list, func(s api.Schedule) bool { return s.ID == m.schedule }); i >= 0 {
		return i
	}
	if !strings.HasPrefix(m.schedule, m.agent+"/") {
		return 0
	}
	if i := slices.IndexFunc(list, func(s api.Schedule) bool { return s.ID > m.schedule }); i >= 0 {
		return i
	}
	return max(len(list)-1, 0)
}

func (m *model) selected() (api.Schedule, bool) {
	if len(m.state.schedules.Items) == 0 {
		return api.Schedule{}, false
	}
	return m.state.schedules.Items[m.selection()], true
}

func (m *model) pressInSchedules(key string) tea.Cmd {
	s, ok := m.selected()
	if !ok {
		return nil
	}
	switch key = strings.ToLower(key); key {
	case "f":
		if !inbox.FiresOnce(wake.Kind(s.Kind)) {
			return m.do(fire(s.ID))
		}
		m.question = &question{"Fire " + display.Titled(s.ID, s.Title) + " now? It will not fire again at its own time.", fire(s.ID)}
	case "p":
		return m.do(pause(s.ID, s.State != "paused"))
	case "x", "delete":
		m.question = &question{"Remove " + display.Titled(s.ID, s.Title) + "?", unschedule(s.ID)}
	default:
		list := m.state.schedules.Items
		m.schedule = list[max(min(m.selection()+m.rowsMoved(key), len(list)-1), 0)].ID
	}
	return nil
}

func (m *model) drawSchedules(width, height int) []string {
	s, ok := m.selected()
	if !ok {
		return emptyState("No schedules", "Add one in the config, or with\nrouse schedule "+m.agent+" PROMPT --after 1h", width, height)
	}
	list := m.state.schedules.Items
	detail := m.drawSchedule(s, width)
	from, to := window(len(list), m.selection(), max(height-len(detail)-3, min(height-1, 3)))

	const nextWidth, triggerWidth = 11, 20
	nameWidth := len("NAME")
	for _, s := range list {
		nameWidth = max(nameWidth, min(ansi.StringWidth(scheduleName(s.ID)), width/3))
	}
	row := func(name, next, trigger, prompt string) string {
		cells := fit(name, nameWidth) + "  " + fit(next, nextWidth)
		switch room := width - ansi.StringWidth(cells) - 2; {
		case room >= triggerWidth+16:
			return cells + fit(trigger, triggerWidth) + "  " + prompt
		case room >= 8:
			return cells + prompt
		}
		return strings.TrimRight(cells, " ")
	}
	lines := []string{indent + faint(row("NAME", "NEXT", "TRIGGER", "ABOUT"))}
	for _, each := range list[from:to] {
		bar, paint := indent, plain
		if each.ID == s.ID {
			bar, paint = accent("▎ "), bold
		}
		lines = append(lines, bar+row(paint(name(scheduleName(each.ID))), m.nextColumn(each), trigger(each), faint(titleOrPrompt(each, width))))
	}
	position := fmt.Sprint(m.selection()+1, " of ", len(list))
	if m.state.schedules.Next != "" {
		position += " · `rouse schedules` lists the rest"
	}
	return slices.Concat(lines, []string{"", rule(position, width)}, detail)
}

// titleOrPrompt returns a schedule's title, or else the start of its prompt.
func titleOrPrompt(s api.Schedule, width int) string {
	return display.Line(cmp.Or(s.Title, s.Body), width)
}

// whyPaused words the cause and the end of a pause, or returns "" if there is none.
func (m *model) whyPaused(s api.Schedule) string {
	switch {
	case s.State != "paused":
		return ""
	case s.Disabled:
		return "by `enabled: false` in the config"
	case s.PausedAfter > 0:
		return "after " + words.Count(s.PausedAfter, "failure") + " in a row, until it is resumed"
	case !s.PausedUntil.IsZero():
		return "until " + display.Time(s.PausedUntil.Time, m.zone)
	case s.WaitsFor != "":
		return "with its job " + s.WaitsFor
	}
	return "until it is resumed"
}

func (m *model) nextColumn(s api.Schedule) string {
	switch {
	case s.State != "active":
		return warning(s.State)
	case s.NextAt.IsZero():
		return faint("-")
	}
	return wakeup(m.soon(s.NextAt))
}

func trigger(s api.Schedule) string {
	switch s.Kind {
	case "cron":
		return name(s.Expression)
	case "wake":
		return "appointment"
	case "follow":
		return "after " + name(strings.TrimPrefix(s.Follows, s.Agent+"/"))
	}
	return s.Kind
}

// drawSchedule draws the details of the selected schedule.
func (m *model) drawSchedule(s api.Schedule, width int) (lines []string) {
	const labelWidth = 9
	field := func(label, text string, maxLines int) {
		if text == "" {
			return
		}
		lines = append(lines, hang(indent+faint(fit(label, labelWidth)), fit(indent, len(indent)+labelWidth), plain,
			fold(wrap(text, width-len(indent)-labelWidth), maxLines))...)
	}
	when := trigger(s)
	if s.Expression != "" {
		when = s.Description + " (" + s.TimeZone + ")"
	}
	owner := "the " + s.CreatedBy
	if s.InConfig {
		owner = "the config"
	}
	last := "never"
	if !s.LastAt.IsZero() {
		last = display.Time(s.LastAt.Time, m.zone)
	}
	if s.Failures > 0 {
		last = dotted(last, fmt.Sprint(s.Failures, " failed in a row"))
	}
	field("Title", s.Title, 2)
	field("When", when, 3)
	field("Paused", m.whyPaused(s), 2)
	for _, h := range m.status().Holds {
		if h.Schedule == s.ID {
			field("Held", h.Reason, 3)
		}
	}
	field("Next", display.Time(s.NextAt.Time, m.zone), 2)
	field("Last", last, 2)
	field("Channel", s.Channel, 2)
	field("Made by", dotted(owner, s.Lifetime), 2)
	field("Trust", s.Trust, 1)
	field("Prompt", s.Body, maxPromptLines)
	return lines
}
