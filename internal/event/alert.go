package event

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// The alerts, which are for the operator. Next is the step to take, in the words of the program that runs the engine.
type (
	// FailedAlert tells of a schedule's wakeup, or else of some messages on a channel, that were given up.
	FailedAlert struct {
		Agent, Schedule    string
		Title              string `json:",omitempty"`
		Channel            wake.Address
		Messages, Attempts int
		Failure            Failure
		Next               string
	}
	// PausedAlert tells of a cron that has paused itself.
	PausedAlert struct {
		Schedule string
		Title    string `json:",omitempty"`
		Failures int
		Failure  Failure
		Next     string
	}
	// LimitAlert tells of work that a daily limit holds.
	LimitAlert struct {
		Agent string
		Title string `json:",omitempty"` // of the schedule whose own limit it is
		Hold  Hold
		Next  string
	}
	// HeldAlert tells of a hold that a turn has put on its agent, or on all of its account.
	HeldAlert struct {
		Agent string
		Hold  Hold
		Next  string
	}
	// LostBookingAlert tells of bookings that the tools accepted, and the settle refused.
	LostBookingAlert struct {
		Agent       string
		Turn        int64
		Count       int
		Tool, Error string // of the first
		Next        string
	}
	// LeftAlert tells of an agent that left the config while it had waiting messages, or schedules added at run time.
	LeftAlert struct {
		Agent     string
		Waiting   int
		Schedules int    `json:",omitempty"`
		Next      string `json:",omitempty"`
	}
	// UnheardAlert tells of work that waits because the config no longer lists who asked for it.
	UnheardAlert struct {
		Agent   string
		Channel wake.Address
	}
	// ClockAlert tells of schedules that wait for a time which was worked out while the clock was ahead.
	ClockAlert struct {
		Schedule string
		Title    string `json:",omitempty"`
		Others   int
		Until    Time
		Next     string
	}
	// SetAsideAlert tells of a schedule that was renamed, since another needed its name.
	SetAsideAlert struct {
		From, To, Owner, Next string
		Title                 string `json:",omitempty"`
	}
	// SendingAlert tells of a channel that keeps failing to take deliveries.
	SendingAlert struct {
		To          wake.Address
		Error, Next string
	}
	// UndeliveredAlert tells of a delivery that was given up.
	UndeliveredAlert struct {
		To          wake.Address
		Error, Next string
	}
	// ReceivingAlert tells of a kind of channel that keeps failing to receive.
	ReceivingAlert struct{ Kind, Error, Next string }
)

func (f FailedAlert) words() string {
	job := cmp.Or(titled(f.Schedule, f.Title), fmt.Sprintf("%s: %s on %s", f.Agent, words.Count(f.Messages, "message"), f.Channel))
	return alert(fmt.Sprintf("%s failed after %s.", job, words.Count(f.Attempts, "attempt")), f.Failure.String(), f.Next)
}

func (f PausedAlert) words() string {
	return alert(fmt.Sprintf("%s is paused, since %s in a row failed.", titled(f.Schedule, f.Title), words.Count(f.Failures, "occurrence")), f.Failure.String(), f.Next)
}

func (f LimitAlert) words() string {
	if f.Hold.Schedule != "" {
		f.Hold.Schedule = titled(f.Hold.Schedule, f.Title)
	}
	return alert(f.Agent+": "+f.Hold.words()+".", "", f.Next)
}

func (f HeldAlert) words() string {
	return alert(f.Agent+": "+f.Hold.words()+".", f.Hold.Detail, f.Next)
}

func (f LostBookingAlert) words() string {
	return alert(fmt.Sprintf("%s: %s that the tools accepted in turn %d had to be refused when it ended.", f.Agent, words.Count(f.Count, "request"), f.Turn),
		f.Tool+": "+f.Error, f.Next)
}

func (f LeftAlert) words() string {
	var kept []string
	if f.Waiting > 0 {
		kept = append(kept, words.Count(f.Waiting, "message")+" waiting")
	}
	if f.Schedules > 0 {
		kept = append(kept, words.Count(f.Schedules, "schedule")+" that it or the operator added, which cannot fire")
	}
	return alert(fmt.Sprintf("%s has left the config with %s. All of that is kept until an agent has that id again.", f.Agent, strings.Join(kept, ", and ")), "", f.Next)
}

func (f UnheardAlert) words() string {
	return alert(fmt.Sprintf("%s has work for someone on %s whom the config no longer lists.", f.Agent, f.Channel),
		"", "It does not run unless they are listed again")
}

func (f ClockAlert) words() string {
	what := fmt.Sprintf("The clock was ahead, or is now behind, so %s does not fire until %s.", titled(f.Schedule, f.Title), f.Until)
	if f.Others > 0 {
		what += " The same goes for " + words.Count(f.Others, "other schedule") + "."
	}
	return alert(what, "", f.Next)
}

func (f SetAsideAlert) words() string {
	return alert(fmt.Sprintf("The %s's schedule %s is now %s, since another schedule needs that name. Both fire.", f.Owner, titled(f.From, f.Title), f.To), "", f.Next)
}

func (f SendingAlert) words() string {
	return alert(string(f.To)+" is not taking deliveries. They are kept, and rouse goes on trying.", f.Error, f.Next)
}

func (f UndeliveredAlert) words() string {
	return alert("Something could not be delivered to "+string(f.To)+". It is kept.", f.Error, f.Next)
}

func (f ReceivingAlert) words() string {
	return alert("The "+f.Kind+" channel cannot receive messages. rouse goes on trying.", f.Error, f.Next)
}

// alert lays out what happened, its cause and the next step, each on a line of its own.
func alert(what, cause, next string) string {
	const maxCause = 500
	lines := []string{what}
	if cause, _, _ = strings.Cut(strings.TrimSpace(cause), "\n"); cause != "" {
		lines = append(lines, "The cause: "+words.Shorten(strings.TrimSpace(cause), maxCause))
	}
	if next != "" {
		lines = append(lines, next+".")
	}
	return strings.Join(lines, "\n")
}

// titled puts a schedule's title after its id. An alert is Markdown, so the title is set as code, where nothing is read as markup.
func titled(id, title string) string {
	if title == "" {
		return id
	}
	fence := "`"
	for strings.Contains(title, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		title = " " + title + " "
	}
	return id + " (" + fence + title + fence + ")"
}
