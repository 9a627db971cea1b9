package why

import (
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// An explainer words a trail. It shows times in the zone of now.
type explainer struct {
	history.Trail
	now time.Time
}

func (x explainer) show(t time.Time) string { return display.Time(t, x.now.Location()) }

// standing words how the subject of the trail stands now, and what to do about that.
func (x explainer) standing() (id, text, advice string) {
	switch {
	case x.Turn != nil:
		return fmt.Sprint(x.Turn.ID), x.turnStanding(), ""
	case x.ScheduleID == "":
		id, text = x.Agent.ID, x.Agent.ID+" is in no turn."
		if len(x.Agent.Turns) > 0 {
			text = x.Agent.ID + " is in " + x.turns() + "."
		}
		if x.Agent.TimeZone != "" {
			text += " Its time zone is " + x.Agent.TimeZone + "."
		}
	case !x.Left.IsZero():
		return x.ScheduleID, fmt.Sprintf("%s left the config at %s, and lies dormant with its state.", x.lastKnownName(), x.show(x.Left)),
			"Put it back in the config, or give its successor `renamedFrom`, and run `rouse reload`."
	case x.Schedule == nil && x.finished():
		return x.ScheduleID, x.lastKnownName() + " is over: it has reached its count or its end.", ""
	case x.Schedule == nil:
		return x.ScheduleID, x.lastKnownName() + " is over: it has had its one occurrence, or was removed.", ""
	default:
		id = x.ScheduleID
		text, advice = x.scheduleStanding(*x.Schedule)
	}
	if reason, remedy := x.agentHalted(); reason != "" {
		return id, text + " The agent " + reason + ".", remedy
	}
	if h := x.Agent.Hold; h.Kind != "" {
		return id, text + " No turn starts, since " + event.Words(h) + ".", endHold(x.Agent.ID)
	}
	return id, text, advice
}

// turns names the turns that the agent is in.
func (x explainer) turns() string {
	var ids []int64
	for _, t := range x.Agent.Turns {
		ids = append(ids, t.Turn)
	}
	return display.Turns(ids)
}

// lastKnownName returns the id of a schedule that is gone, with the title of its last wakeup.
func (x explainer) lastKnownName() string {
	for _, step := range slices.Backward(x.Steps) {
		if m := step.Message; m != nil && m.Schedule == x.ScheduleID {
			return display.Titled(x.ScheduleID, m.Options.Title)
		}
	}
	return x.ScheduleID
}

// finished reports whether the schedule is gone because it reached its count or its end.
func (x explainer) finished() bool {
	for _, step := range slices.Backward(x.Steps) {
		if step.Event.Type == event.TypeUnscheduled {
			return is[event.Finished](step.Event)
		}
	}
	return false
}

// agentHalted says why the agent takes no turns, if it does not.
func (x explainer) agentHalted() (reason, advice string) {
	switch {
	case !x.Agent.Active:
		return x.Agent.ID + " is no longer in the config", "Put the agent " + x.Agent.ID + " back in the config, and run `rouse reload`."
	case x.Agent.Paused:
		return x.Agent.ID + " is paused" + x.until(x.Agent.ResumeAt) + ", and takes no turns", "`rouse resume " + x.Agent.ID + "` lets the agent take turns again."
	}
	return "", ""
}

// until words the end of a pause, if it has one.
func (x explainer) until(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	return " until " + x.show(end)
}

func (x explainer) turnStanding() string {
	t := x.Turn
	text := fmt.Sprintf("Turn %d of %s began at %s", t.ID, t.Agent, x.show(t.StartedAt))
	if t.Attempt > 1 {
		text += fmt.Sprint(" as attempt ", t.Attempt)
	}
	if t.Checking() || t.Status == event.Running {
		return text + ", and is still running."
	}
	if text = fmt.Sprintf("%s, and ended with the status %s.", text, t.Status); t.Tree != (event.Tree{}) {
		text += " It left work behind: " + t.Tree.Summary() + "."
	}
	return text
}

func (x explainer) scheduleStanding(e schedule.Record) (text, advice string) {
	e.Next = e.Coming()
	switch text = display.Titled(e.ID(), e.Title); e.Kind {
	case wake.Cron:
		text += " (" + e.Expression + ")"
	case wake.Once:
		text += " (once)"
	case wake.Follow:
	case wake.Appointment:
		text += ", the agent's own appointment,"
	}
	switch {
	case !x.Agent.Active:
		return text + " does not fire.", ""
	case e.Disabled:
		return text + " is paused, since the config has `enabled: false`." + x.passedWhilePaused(e), enableAdvice
	case e.PausedAfter > 0:
		return text + " is paused, since " + words.Count(e.PausedAfter, "occurrence") + " in a row failed." + x.passedWhilePaused(e), x.resume(e.ID())
	case e.Paused:
		return text + " is paused" + x.until(e.ResumeAt) + "." + x.passedWhilePaused(e), x.resume(e.ID())
	case e.WaitsFor.Job != "":
		return text + " starts no turn, since " + event.Words(e.WaitsFor) + ".", x.resumeJob(e.WaitsFor)
	case x.LeaderGone:
		return text + " follows " + e.Follows + ", which is over or was removed.", "Have it follow another schedule, or remove it."
	case e.Kind == wake.Follow:
		text += " fires each time " + schedule.Trigger(e.Schedule) + "."
	case x.Schedule.Over():
		text += " has fired for the last time, and that turn has not ended."
	case e.Next.IsZero() && e.Kind == wake.Cron:
		text += " matches no further date."
	case e.Next.IsZero():
		text += " has fired, and its turn has not ended."
	default:
		text += fmt.Sprintf(" fires next at %s, in %s.", when.Show(e.Next.In(schedule.Zone(e.Schedule))), display.Countdown(max(e.Next.Sub(x.now), 1)))
	}
	if e.Count > 0 {
		text += fmt.Sprintf(" It has fired %d of its %s.", e.Posted, words.Count(e.Count, "time"))
	}
	if !e.EndAt.IsZero() {
		text += " It ends at " + when.Show(e.EndAt.In(schedule.Zone(e.Schedule))) + "."
	}
	if e.Calendar != "" {
		text += " It keeps to the calendar " + e.Calendar + "."
	}
	if own := schedule.DescribeOverrides(e.Overrides); own != "" {
		text += " It runs " + own + "."
	}
	if e.Failures > 0 {
		text += fmt.Sprintf(" It has failed %s in a row.", words.Count(e.Failures, "time"))
	}
	return text, ""
}

// passedWhilePaused words the occurrences that a paused schedule has let pass, which leave no record of their own.
func (x explainer) passedWhilePaused(e schedule.Record) string {
	const maxCounted = 100_000
	if e.Next.IsZero() || e.Next.After(x.now) {
		return ""
	}
	if e.Kind != wake.Cron {
		return " Its time has passed, so it fires as soon as it is resumed."
	}
	n := 1
	for t := range e.Times(e.Next) {
		if t.After(x.now) || n == maxCounted {
			break
		}
		n++
	}
	count := words.Count(n, "occurrence")
	if n == maxCounted {
		count = "at least " + count
	}
	return fmt.Sprintf(" It has let %s pass since %s, and will not make up for any.", count, x.show(e.Next))
}

const enableAdvice = "Take `enabled: false` out of its entry, and run `rouse reload`."

func (x explainer) resume(id string) string {
	if x.Schedule != nil && x.Schedule.ID() == id && x.Schedule.Disabled {
		return enableAdvice
	}
	return "`rouse resume " + display.Word(id) + "` lets it fire again."
}

func (x explainer) resumeJob(h event.JobHalted) string {
	if h.Left {
		return "Put " + h.Job + " back in the config, or give its successor `renamedFrom`, and run `rouse reload`."
	}
	return x.resume(h.Job)
}

func endHold(agent string) string {
	return "What is held runs by itself, and loses no attempt. `rouse resume " + agent + "` ends the wait."
}
