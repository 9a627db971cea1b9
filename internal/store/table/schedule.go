package table

import (
	"slices"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// IsArmed is the condition of the index of schedules by their next time.
const IsArmed = ` next_at IS NOT NULL AND NOT paused AND NOT dormant`

// IsListed is the condition on a schedule that it is neither over nor gone from the config.
const IsListed = ` NOT spent AND left_at IS NULL`

const (
	// progressColumns are the key, and all that changes while the definition stays the same.
	progressColumns = `key, next_at, last_at, paused, resume_at, paused_after, spent, failures, posted, seen`
	originColumns   = `agent, name, cause`
	// definitionColumns, with the body, are what an edit can change.
	definitionColumns = `owner, thread, origin, dormant, left_at, conversation, kind, expression, at, zone, floating, calendar, follows, bounds, channel, trust, by_agent, lifetime, options`

	selectBodiless = `SELECT ` + progressColumns + `, ` + originColumns + `, ` + definitionColumns

	// SelectSchedules begins a statement for [ScheduleFields], up to its condition.
	SelectSchedules = selectBodiless + `, body FROM schedules WHERE `
)

// bounds are what decides when a schedule fires, beside its expression or its leader. Most have none, and store NULL.
type bounds struct {
	StartAt time.Time          `json:"startAt,omitzero"`
	EndAt   time.Time          `json:"endAt,omitzero"`
	Anchor  time.Time          `json:"anchor,omitzero"`
	Count   int                `json:"count,omitzero"`
	Roll    wake.Roll          `json:"roll,omitzero"`
	When    wake.When          `json:"when,omitzero"`
	Days    *calendar.Calendar `json:"days,omitzero"`
}

func boundsOf(e *schedule.Record) bounds {
	return bounds{e.StartAt, e.EndAt, e.Anchor, e.Count, e.Roll, e.When, e.Days}
}

// These scan a column of JSON into the fields of a schedule.
type (
	boundsColumn  schedule.Record
	optionsColumn wake.Schedule
)

func (e *boundsColumn) Scan(src any) error {
	if src == nil {
		return nil
	}
	var b bounds
	err := db.JSON(&b).Scan(src)
	e.StartAt, e.EndAt, e.Anchor, e.Count, e.Roll, e.When, e.Days = b.StartAt, b.EndAt, b.Anchor, b.Count, b.Roll, b.When, b.Days
	return err
}

func (e *optionsColumn) Scan(src any) error {
	if src == nil {
		return nil
	}
	var options inbox.Options
	err := db.JSON(&options).Scan(src)
	options.ApplyTo((*wake.Schedule)(e))
	return err
}

// ScheduleFields returns where the columns of [SelectSchedules] go.
func ScheduleFields(e *schedule.Record) []any {
	return []any{
		&e.Key, &e.Next, &e.Last, &e.Paused, &e.ResumeAt, &e.PausedAfter, &e.Spent, &e.Failures, &e.Posted, &e.Seen, &e.Agent, &e.Name, &e.Cause,
		&e.Owner, &e.Thread, db.JSON(&e.Origin), &e.Dormant, &e.Left, &e.Conversation, &e.Kind, &e.Expression, &e.At, &e.TimeZone, &e.Floating,
		&e.Calendar, &e.Follows, (*boundsColumn)(e), &e.Channel, &e.Trust, &e.ByAgent, &e.Lifetime, (*optionsColumn)(&e.Schedule), &e.Body,
	}
}

// Schedules returns the schedules that meet a condition.
func Schedules(q *db.Query, where string, args ...any) []schedule.Record {
	return db.Collect(q.Rows(SelectSchedules+where, args...), ScheduleFields)
}

// Bodiless is like [Schedules], and leaves out their prompts.
func Bodiless(q *db.Query, where string, args ...any) []schedule.Record {
	return db.Collect(q.Rows(selectBodiless+`, '' FROM schedules WHERE `+where, args...), ScheduleFields)
}

var byName = &db.Lookup{Select: SelectSchedules + `agent = %[1]s AND name = %[2]s`}

// Namesakes returns the stored schedules that have the agent and the name of one of these.
func Namesakes(q *db.Query, of []wake.Schedule) (found []schedule.Record) {
	for _, scan := range q.Lookup(byName, db.Map(of, func(s wake.Schedule) []any { return []any{s.Agent, s.Name} })) {
		var e schedule.Record
		if scan(ScheduleFields(&e)...) {
			found = append(found, e)
		}
	}
	return found
}

// The indexes alone answer this. Only a name that is not in lower case has a folded one.
var keysByFoldedName = &db.Lookup{Select: `SELECT key FROM schedules WHERE agent = %[1]s AND name = %[2]s
	UNION ALL SELECT key FROM schedules WHERE agent = %[1]s AND folded = %[2]s AND folded <> ''`}

// Holders returns the stored schedules that have the agent and, in any letter case, the name of one of these.
// Since most names are free, it reads a row only once it has found its key.
func Holders(q *db.Query, of []wake.Schedule) []schedule.Record {
	var keys []int64
	for _, scan := range q.Lookup(keysByFoldedName, db.Map(of, func(s wake.Schedule) []any { return []any{s.Agent, schedule.Fold(s.Name)} })) {
		var key int64
		if scan(&key) {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return nil
	}
	return Schedules(q, `key`+q.OneOf(`$1`, len(keys))+` ORDER BY key`, keys)
}

// FindSchedule finds a schedule by a name that a person typed.
func FindSchedule(q *db.Query, agent, name string) (schedule.Record, error) {
	const maxHints = 500
	name = norm.NFC.String(name)
	if exact := Schedules(q, `agent = $1 AND name = $2 AND`+IsListed, agent, name); len(exact) == 1 {
		return exact[0], nil
	}
	if alike := Schedules(q, `agent = $1 AND (name = $2 OR folded = $2 OR lower(name) = lower($3)) AND`+IsListed+` LIMIT 2`, agent, schedule.Fold(name), name); len(alike) == 1 {
		return alike[0], nil
	}
	ids := db.Column[string](q.Rows(`SELECT agent || '/' || name FROM schedules WHERE agent = $1 AND`+IsListed+` LIMIT $2`, agent, maxHints))
	id := agent + "/" + name
	return schedule.Record{}, advice.Attach(refusal.NotFound.Errorf("there is no schedule %.140q; %s", id, words.Hint(id, ids)), advice.ListSchedules.Step())
}

var (
	addSchedules     = insert("schedules", progressColumns+`, folded, lease,`+originColumns+`,`+definitionColumns+`, body`)
	advanceSchedules = update("schedules", progressColumns)
	editSchedules    = update("schedules", `key, lease,`+definitionColumns+`, body`)
)

func progressValues(e *schedule.Record) []any {
	return []any{e.Key, e.Next, e.Last, e.Paused, e.ResumeAt, e.PausedAfter, e.Spent, e.Failures, e.Posted, e.Seen}
}

func definitionValues(e *schedule.Record) []any {
	return []any{e.Owner, e.Thread, db.JSON(e.Origin), e.Dormant, e.Left, e.Conversation, e.Kind, e.Expression, e.At, e.TimeZone, e.Floating, e.Calendar, e.Follows, db.JSON(boundsOf(e)), e.Channel, e.Trust, e.ByAgent, e.Lifetime, db.JSON(inbox.OptionsOf(e.Schedule)), e.Body}
}

func writeSchedules(t *db.Tx, now time.Time, c *state.Changes) {
	execAmong(t, `DELETE FROM schedules WHERE key`, c.Removed) // first, to free their names
	writeRenamings(t, now, c.Renamed)
	t.Write(advanceSchedules, db.Map(c.Advanced, progressValues))
	t.Write(editSchedules, db.Map(c.Edited, func(e *schedule.Record) []any { return append([]any{e.Key, t.Lease.ID}, definitionValues(e)...) }))
	if len(c.Added) == 0 {
		return
	}
	keyless := slices.DeleteFunc(slices.Clone(c.Added), func(e *schedule.Record) bool { return e.Key > 0 })
	c.NumberAdded(keyless, t.Reserve("schedules", "key", len(keyless))())
	t.Write(addSchedules, db.Map(c.Added, func(e *schedule.Record) []any {
		return slices.Concat(progressValues(e), []any{folded(e.Name), t.Lease.ID, e.Agent, e.Name, e.Cause}, definitionValues(e))
	}))
}
