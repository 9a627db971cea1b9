// Package brief words the answers to the commands of a chat, in Markdown that is read on a phone.
package brief

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// MaxSchedules is how many schedules are listed.
const MaxSchedules = 30

// Help lists the commands. prefix is what begins a command in that chat, such as "/".
func Help(agent, prefix string) string {
	return fmt.Sprintf(`Write here, and %[1]s answers. A reply to a post goes to the agent that wrote it.

%[2]sstop ends the running turn and its workers
%[2]snew forgets this talk, and keeps reminders and jobs
%[2]sstatus shows what the agent is doing
%[2]sschedules lists its jobs and reminders
%[2]shelp shows this`, agent, prefix)
}

// Stopped says what a stop has ended.
func Stopped(agent string, h state.Halted) string {
	var ended []string
	if n := len(h.Turns); n > 0 {
		ended = append(ended, words.Count(n, "turn"))
	}
	if n := len(h.Workers); n > 0 {
		ended = append(ended, words.Count(n, "worker"))
	}
	if ended == nil {
		return agent + " has nothing to stop here."
	}
	return "Stopped " + strings.Join(ended, " and ") + " of " + agent + "."
}

// Renewed says that a conversation starts afresh.
func Renewed(agent string, h state.Halted) string {
	text := agent + " has forgotten this talk. Reminders and jobs are kept."
	if len(h.Turns) > 0 {
		text += " The turn that it was in is stopped."
	}
	return text
}

// Status says what an agent is doing. Only a private chat, which no guest reads, gets more than one line.
func Status(a history.AgentStatus, private bool, now time.Time) string {
	show := func(t time.Time) string { return when.Show(t.In(now.Location())) }
	lines := []string{a.ID + " is " + a.State() + "."}
	if !private {
		return lines[0]
	}
	say := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	for _, turn := range a.Turns {
		lines = append(lines, fmt.Sprintf("Turn %d has run for %s, in %s.", turn.Turn, when.Span(max(now.Sub(turn.StartedAt), 0)), words.Code(turn.Conversation)))
	}
	if a.Hold.Kind != "" {
		lines = append(lines, "Held: "+event.Words(a.Hold)+".")
	}
	say(!a.ResumeAt.IsZero(), "Its pause ends at %s.", show(a.ResumeAt))
	say(len(a.Workers) > 0, "Running: %s.", words.Count(len(a.Workers), "worker"))
	say(a.Queued > 0, "Waiting: %s.", words.Count(a.Queued, "message"))
	say(a.Held > 0, "What is held goes on at %s.", show(a.RetryAt))
	say(a.Failed > 0, "Failed: %s.", words.Count(a.Failed, "message"))
	say(!a.NextAt.IsZero(), "The next wakeup is at %s.", show(a.NextAt))
	today := words.Count(a.Today.Turns, "turn")
	if a.Today.Tokens > 0 {
		today += fmt.Sprintf(", %d tokens", a.Today.Tokens)
	}
	if a.Today.USD > 0 {
		today += fmt.Sprintf(", $%.2f", a.Today.USD)
	}
	return strings.Join(append(lines, "Today: "+today+"."), "\n")
}

// Schedules lists an agent's schedules. A reminder's note is shown only in a private chat.
func Schedules(agent string, all []schedule.Record, private bool, now time.Time) string {
	where := " in this chat"
	if private {
		where = ""
	}
	if len(all) == 0 {
		return agent + " has no jobs or reminders" + where + "."
	}
	lines := []string{"The jobs and reminders of " + agent + where + ":", ""}
	for _, e := range all[:min(len(all), MaxSchedules)] {
		name := words.Code(cmp.Or(e.Title, e.Name))
		if e.Kind == wake.Appointment {
			if name = "a reminder"; private {
				name += " " + words.Code(event.Excerpt(e.Body).Short())
			}
		}
		line := "- " + name + ": " + e.Describe()
		switch {
		case e.Waits():
			line += "; paused"
		case e.Kind == wake.Cron && !e.Next.IsZero():
			line += "; next at " + when.Show(e.Coming().In(now.Location()))
		}
		lines = append(lines, line)
	}
	if len(all) > MaxSchedules {
		lines = append(lines, "", fmt.Sprintf("These are the first %d.", MaxSchedules))
	}
	return strings.Join(lines, "\n")
}
