package config

import (
	"strings"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// A scheduleReader reads one schedule. It holds it as the file gives it, before it is named and normalized.
type scheduleReader struct {
	wake.Schedule
	agent     *agentReader
	overrides channel.Overrides

	bodyFile string // the path that its body was read from, if one
	// The values that can only be checked once others are known; item is the whole schedule.
	item, id, renamedFrom, kind, expression, runAt, body, trust  file.Value
	startAt, endAt, count, calendar, roll, follows, when, jitter file.Value
	title, context                                               file.Value
	incomplete                                                   bool // its trigger or body is missing, which has been reported
}

func scheduleSection(catalog Catalog) file.Section[*scheduleReader] {
	return file.Section[*scheduleReader]{Finish: (*scheduleReader).finishOverrides, Keys: append([]file.Key[*scheduleReader]{{
		Name: "id", Shape: file.Text(), Synonyms: []string{"name"},
		About: "The schedule's name. It keeps its state for as long as it keeps its name.",
		Read:  func(d *scheduleReader, v file.Value) { d.id, d.Name = v, v.Word() },
	}, {
		Name: "renamedFrom", Shape: file.Text(), Synonyms: []string{"formerly"},
		About: "The id that the schedule had before, whose state and history it takes over.",
		Read:  func(d *scheduleReader, v file.Value) { d.renamedFrom, d.RenamedFrom = v, v.Word() },
	}, {
		Name: "title", Shape: file.Text(), Synonyms: []string{"description", "label"},
		About: "One line of text for people, shown beside the id.",
		Read:  func(d *scheduleReader, v file.Value) { d.title, d.Title = v, v.Text() },
	}, {
		Name: "enabled", Shape: file.Flag(), Synonyms: []string{"active", "disabled", "paused"},
		About: "With false, it is paused for as long as the file says so. Default: true.",
		Read:  func(d *scheduleReader, v file.Value) { d.Disabled = !v.Flag(true) },
	}, {
		Name: "kind", Shape: file.Choice(wake.Cron, wake.Once, wake.Follow),
		About: "Default: cron with expression, once with runAt, follow with follows.",
		Read:  func(d *scheduleReader, v file.Value) { d.kind = v },
	}, {
		Name: "expression", Shape: file.Text("30 7 * * mon-fri", "@daily", "@every 90m", "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=9"), Synonyms: []string{"cron", "schedule", "rrule"},
		About: "Five cron fields, @every DELAY, or a recurrence rule, in quotes. Give this or runAt.",
		Read:  func(d *scheduleReader, v file.Value) { d.expression = v },
	}, {
		Name: "runAt", Shape: file.Text("2027-01-05 09:00"), Synonyms: []string{"at"},
		About: "When to fire once: RFC 3339, or a local date and time.",
		Read:  func(d *scheduleReader, v file.Value) { d.runAt = v },
	}, {
		Name: "follows", Shape: file.Text("draft", "writer/draft"), Synonyms: []string{"after", "dependsOn", "needs"},
		About: "Fires after each occurrence of this schedule, NAME or AGENT/NAME, whose answer joins the prompt.",
		Read:  func(d *scheduleReader, v file.Value) { d.follows, d.Follows = v, v.Word() },
	}, {
		Name: "when", Shape: file.Choice(wake.Succeeded, wake.Answered, wake.Failed),
		About: "How the occurrence that it follows must end. Default: succeeded.",
		Read:  func(d *scheduleReader, v file.Value) { d.when, d.When = v, wake.When(v.Choice()) },
	}, {
		Name: "startAt", Shape: file.Text("2027-01-04", "2027-01-04 09:00"), Synonyms: []string{"start", "from", "dtstart"},
		About: "It does not fire before this. @every and a rule count from here. A bare date is the start of that day.",
		Read:  func(d *scheduleReader, v file.Value) { d.startAt = v },
	}, {
		Name: "endAt", Shape: file.Text("2027-06-30"), Synonyms: []string{"end", "until"},
		About: "It does not fire after this. A bare date is the end of that day.",
		Read:  func(d *scheduleReader, v file.Value) { d.endAt = v },
	}, {
		Name: "count", Shape: file.Count(), Synonyms: []string{"times", "repeat"},
		About: "It ends once so many occurrences have posted a wakeup.",
		Read: func(d *scheduleReader, v file.Value) {
			d.count, d.Count = v, v.AboveZero(0, "leave the key out for no limit")
		},
	}, {
		Name: "calendar", Shape: file.Text(),
		About: "One of calendars. An occurrence on a day that it closes is skipped, or rolls.",
		Read:  func(d *scheduleReader, v file.Value) { d.calendar, d.Calendar = v, v.Word() },
	}, {
		Name: "roll", Shape: file.Choice(wake.RollNext, wake.RollPrevious),
		About: "Moves an occurrence from a closed day to the nearest open one, at the same time.",
		Read:  func(d *scheduleReader, v file.Value) { d.roll, d.Roll = v, wake.Roll(v.Choice()) },
	}, {
		Name: "timeZone", Shape: file.Text("Asia/Tokyo"), Synonyms: []string{"tz", "zone"},
		About: "The zone of its times and of its calendar's days. Default: the agent's.",
		Read: func(d *scheduleReader, v file.Value) {
			zone := d.agent.top.ZoneOf(d.agent.Agent)
			if own := file.Parse(v, nil, when.Zone); own != nil {
				zone, d.TimeZone = own, own.String()
			}
			d.readTrigger(zone)
		},
	}, {
		Name: "body", Shape: file.Text(), Synonyms: []string{"prompt", "message"},
		About: "The prompt. Give this or bodyFile.",
		Read:  func(d *scheduleReader, v file.Value) { d.body = v },
	}, {
		Name: "bodyFile", Shape: file.Path(), Synonyms: []string{"promptfile", "file"},
		About: "A file that holds the prompt. It is read at start and on reload.",
		Read:  (*scheduleReader).readBody,
	}, {
		Name: "channel", Shape: addressShape(catalog),
		About: "Where the answer goes. Default: cron:NAME.",
		Read:  func(d *scheduleReader, v file.Value) { d.Channel = file.Parse(v, "", d.agent.top.parseAddress) },
	}, {
		Name: "createdBy", Shape: file.Choice("operator", "agent"),
		About: "A schedule of the agent's has neither operator trust nor a check. Default: operator.",
		Read:  func(d *scheduleReader, v file.Value) { d.ByAgent = v.Choice() == "agent" },
	}, {
		Name: "trust", Shape: file.Choice(wake.Operator, wake.Participant, wake.Public),
		About: "Only the operator's text is given as instruction. Default: operator, or participant if created by the agent.",
		Read:  func(d *scheduleReader, v file.Value) { d.trust, d.Trust = v, wake.Trust(v.Word()) },
	}, {
		Name: "context", Shape: file.Choice("shared", "fresh"),
		About: "With fresh, each turn starts with no history. Default: shared.",
		Read:  func(d *scheduleReader, v file.Value) { d.context, d.Fresh = v, v.Choice() == "fresh" },
	}, {
		Name: "maxLateness", Shape: file.Duration(),
		About: "A wakeup that would start later than this is recorded as missed.",
		Read:  func(d *scheduleReader, v file.Value) { d.MaxLateness = v.Delay(0) },
	}, {
		Name: "jitter", Shape: file.Duration(),
		About: "Delays every occurrence by one stable offset below this.",
		Read:  func(d *scheduleReader, v file.Value) { d.jitter, d.Jitter = v, file.Parse(v, 0, file.ParseDelay) },
	}, {
		Name: "check", Shape: checkSection.Shape(), Refused: (*scheduleReader).unlessOperators,
		About: "A command that decides whether there is a turn.",
		Read:  func(d *scheduleReader, v file.Value) { d.Check = readCheck(v) },
	}, {
		Name: "limits", Shape: scheduleLimits.Shape(),
		About: "Daily limits apply beside the agent's; the others replace the agent's.",
		Read:  func(d *scheduleReader, v file.Value) { d.Limits = d.agent.readLimits(scheduleLimits, v) },
	}}, channel.OverrideKeys(func(d *scheduleReader) *channel.Overrides { return &d.overrides }, (*scheduleReader).unlessOperators)...)}
}

func (a *agentReader) readSchedules(section file.Section[*scheduleReader], items []file.Value) {
	var readers []*scheduleReader
	uses := make(map[string]int) // of each name that a schedule has or could take
	for _, item := range items {
		if item.TooManyFaults() {
			break
		}
		d := &scheduleReader{Schedule: wake.Schedule{Agent: a.ID}, agent: a, item: item}
		section.Read(d, item)
		readers = append(readers, d)
		id, _ := schedule.ParseName(d.Name) // Normalize reports a wrong one
		uses[id]++
		if label := d.label(); label != id {
			uses[label]++
		}
	}
	places := make(map[string]file.Value, len(readers))
	for _, d := range readers {
		if label := d.label(); d.Name == "" && uses[label] == 1 {
			d.Name = label
		}
		s, ok := d.normalize(a.top.ZoneOf(a.Agent))
		a.top.noteJob(a.ID, s.Name, d.overrides)
		a.top.Sources[s.ID()] = Source{File: d.item.File(), Line: d.item.Line(), BodyFile: d.bodyFile}
		switch first, twice := places[s.Name]; {
		case twice && d.Name != "":
			d.id.FaultOnLine("id: %q is taken by the schedule on %s; pick another", s.Name, first.Where(d.item))
		case twice && ok:
			d.item.FaultOnLine("this schedule repeats the one on %s; remove it, or give each an id", first.Where(d.item))
		case s.Name != "":
			places[s.Name] = d.item
		}
		if a.Schedules = append(a.Schedules, s); ok && s.Kind == wake.Follow {
			a.top.follows[s.ID()] = d.follows
		}
	}
	formers := formerIDs{"schedule", places}
	for i, d := range readers {
		formers.add(a.Schedules[i].RenamedFrom, d.renamedFrom)
	}
}

// formerIDs checks the values of renamedFrom in one list. places has the place of each id in it.
type formerIDs struct {
	noun   string
	places map[string]file.Value
}

// add refuses a former id that is still in use, or that another entry gives too.
func (f formerIDs) add(id string, v file.Value) {
	if place, taken := f.places[id]; taken && id != "" {
		v.Fault("%q belongs to the %s on %s, and only one can have its history; remove this key, or that id", id, f.noun, place.Where(v))
	} else if id != "" {
		f.places[id] = v
	}
}

// CheckNames refuses two schedules of an agent whose ids differ only in letter case.
// [Load] lets them pass, since a store that already has both keeps them.
func (c *Config) CheckNames() error {
	for _, agent := range c.Agents {
		first := make(map[string]string, len(agent.Schedules))
		for _, s := range agent.Schedules {
			if other, taken := first[schedule.Fold(s.Name)]; taken {
				return refusal.Invalid.Errorf("%s: the id of %s differs only in letter case from that of %s; pick another", c.File, s.ID(), other)
			}
			first[schedule.Fold(s.Name)] = s.ID()
		}
	}
	return nil
}

// readTrigger reads when the schedule fires, from its kind, expression and runAt.
func (d *scheduleReader) readTrigger(zone *time.Location) {
	d.Expression = d.expression.Word()
	d.At = file.Parse(d.runAt, time.Time{}, func(text string) (time.Time, error) { return when.Instant(text, zone) })
	d.StartAt = file.Parse(d.startAt, time.Time{}, func(text string) (time.Time, error) { return when.Start(text, zone) })
	d.EndAt = file.Parse(d.endAt, time.Time{}, func(text string) (time.Time, error) { return when.End(text, zone) })

	trigger := d.expression
	if d.Kind = wake.Cron; trigger.Blank() {
		d.Kind, trigger = wake.Once, d.runAt
	}
	if trigger.Blank() && !d.follows.Blank() {
		d.Kind, trigger = wake.Follow, d.follows
	}
	switch stated := wake.Kind(d.kind.Choice()); {
	case trigger.Blank():
		d.expression.Missing("write `expression: \"0 9 * * *\"` to repeat, or `runAt: 2027-01-05 09:00` to fire once", d.runAt, d.follows)
	case d.Kind == wake.Cron && !d.runAt.Blank():
		d.runAt.Fault("it conflicts with expression; keep expression to repeat, or runAt to fire once")
	case stated != "" && stated != d.Kind:
		d.kind.Fault("%s does not go with %s; write `kind: %s`, or leave the key out", stated, trigger.Key(), d.Kind)
	}
	d.incomplete = trigger.Blank() || d.Kind == wake.Once && d.At.IsZero() && d.runAt.HasFault()
}

func (d *scheduleReader) unlessOperators() string {
	if d.ByAgent {
		return "only the operator's schedule may have it; remove it, or remove createdBy"
	}
	return ""
}

// label returns the label of a cron: channel, if a schedule may have it as its name.
func (d *scheduleReader) label() string {
	name, err := schedule.ParseName(d.Channel.Name())
	if d.Channel.Kind() != "cron" || err != nil || strings.EqualFold(name, string(wake.Appointment)) {
		return ""
	}
	return name
}

// normalize blames each field that is wrong on the line that gave it.
func (d *scheduleReader) normalize(zone *time.Location) (wake.Schedule, bool) {
	given := d.Schedule
	if given.Name == "" && given.Kind == wake.Once && given.TimeZone == "" {
		given.Name = hashByClock(given, zone)
	}
	s, err := schedule.Normalize(given, zone)
	if err == nil {
		err = d.agent.top.Calendars.Check(s, time.Now())
	}
	for _, err := range refusal.Split(err) {
		switch v, found := d.valueOf(refusal.FieldOf(err)); {
		case found:
			v.Fault("%v", err)
		case !d.incomplete:
			d.item.FaultOnLine("%v", err)
		}
	}
	return s, err == nil
}

// valueOf returns what the file gives for a field that [schedule.Normalize] has refused.
// A trigger or a body that is missing has been reported already, and is not found.
func (d *scheduleReader) valueOf(field string) (v file.Value, found bool) {
	values := map[string]file.Value{"name": d.id, "renamedFrom": d.renamedFrom, "title": d.title, "workdir": d.overrides.WorkdirKey, "trust": d.trust}
	if !d.body.Blank() {
		values["body"] = d.body
	}
	if !d.expression.Blank() || !d.runAt.Blank() || !d.follows.Blank() {
		for _, v := range []file.Value{d.expression, d.startAt, d.endAt, d.count, d.calendar, d.roll, d.follows, d.when, d.jitter} {
			values[v.Key()] = v
		}
	}
	v, found = values[field]
	return v, found
}

// hashByClock names a one-shot by its local time, so that a change of zone does not make a new one of it.
func hashByClock(s wake.Schedule, zone *time.Location) string {
	_, offset := s.At.In(zone).Zone()
	s.At = s.At.Add(time.Duration(offset) * time.Second)
	s, _ = schedule.Normalize(s, zone) // the caller finds the same faults
	return s.Name
}
