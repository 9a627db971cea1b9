package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	maxIDLength    = 40 // which leaves room for a number
	maxTitleLength = 200
	maxNoteWidth   = 400
)

// A job is another scheduler's, on its way to being a schedule.
type job struct {
	wake.Schedule
	sourceID    string
	zone        *time.Location
	ownZone     bool      // the job names its zone
	recordedDue time.Time // a time at which its scheduler had it due
	offset      *int      // of its scheduler's clocks at that time, if the file gives one

	routes      []string // as KIND:NAME
	toLastChat  bool     // it answered in whichever chat was last in use
	contextFrom []string // the sourceIDs of the jobs whose answers it was shown

	// These become its overrides, if the agent can take them.
	model    string
	workdirs []string
	worktree bool

	notes   []string
	leftOut string // why, if it is
}

func (j *job) note(format string, args ...any) {
	j.notes = append(j.notes, display.Line(fmt.Sprintf(format, args...), maxNoteWidth))
}

func (j *job) noteLost(format string, args ...any) { j.note("Not carried over: "+format+".", args...) }

// leaveOut keeps the first reason that it is given.
func (j *job) leaveOut(format string, args ...any) {
	j.leftOut = cmp.Or(j.leftOut, display.Line(fmt.Sprintf(format, args...), maxNoteWidth))
}

// disableUntilChecked is for a job whose script decided whether it ran, or gave it its data.
// Without the script, its turns would be wasted.
func (j *job) disableUntilChecked(script string) {
	j.Disabled = true
	j.noteLost("%s, which ran before each turn. Give the job a check in its place, and then enable it", script)
}

func (j *job) setZone(name string) {
	if name == "" {
		return
	}
	zone, err := when.Zone(name)
	if err != nil {
		j.leaveOut("%v", err)
		return
	}
	j.zone, j.ownZone = zone, true
}

func (j *job) setOnce(at time.Time) { j.Kind, j.At = wake.Once, at.Truncate(time.Second) }

// setEvery makes the job repeat at an interval, counted from the first of times that is not zero.
func (j *job) setEvery(interval time.Duration, times ...time.Time) {
	j.Kind, j.Expression = wake.Cron, "@every "+when.Exact(interval)
	if interval <= 0 {
		j.leaveOut("its interval is missing, or not a length of time")
	}
	if j.StartAt = cmp.Or(times...).Truncate(time.Second); j.StartAt.IsZero() {
		j.note("The file does not say when it was due, so its interval counts from when rouse first loads it.")
	}
}

// convert makes the job a schedule that the config accepts, or leaves it out.
func (j *job) convert(o Options, agents []config.Agent, ids idSet) {
	if j.Body == "" {
		j.leaveOut("it has no prompt")
	}
	if j.leftOut != "" {
		return
	}
	j.TimeZone = j.zone.String()
	if j.Title = strings.Join(strings.Fields(j.Title), " "); len([]rune(j.Title)) > maxTitleLength {
		j.Title = string([]rune(j.Title)[:maxTitleLength-1]) + "…"
	}
	if err := j.normalize(o.Now); err != nil {
		j.leaveOut("%v", err)
		return
	}
	j.assignID(ids)
	j.assignChannel(o.Config)
	j.assignOverrides(o.Config, agents)
}

// normalize applies the config's own rules to the job, and refuses one that will not fire again.
func (j *job) normalize(now time.Time) error {
	s, err := schedule.Normalize(j.Schedule, j.zone)
	if refusal.FieldOf(err) == "count" {
		j.noteLost("its %d runs left, which are more than a count can be; it has no end", j.Count)
		j.Count = 0
		s, err = schedule.Normalize(j.Schedule, j.zone)
	}
	switch {
	case err != nil:
		return err
	case s.Kind == wake.Once && !s.At.After(now):
		return fmt.Errorf("its one time, %s, has passed", when.Show(s.At.In(j.zone)))
	case s.Kind == wake.Cron && schedule.Preview(s, nil, now).Next.IsZero():
		return errors.New("it will never fire again")
	}
	j.Expression = s.Expression
	return nil
}

// An idSet has the ids that are in use, in lower case. The value is true for those of the config.
type idSet map[string]bool

func takenIDs(cfg *config.Config) idSet {
	ids := idSet{string(wake.Appointment): false}
	for _, agent := range cfg.Agents {
		for _, s := range agent.Schedules {
			ids[schedule.Fold(s.Name)] = true
		}
	}
	return ids
}

func (j *job) assignID(ids idSet) {
	stem := cmp.Or(slug(j.Title), slug(j.Body), "job")
	if ids[stem] {
		j.note("The config already has a schedule %s. If that is this job, keep only one of the two.", stem)
	}
	j.Name = stem
	for n := 2; ; n++ {
		if _, taken := ids[j.Name]; !taken {
			ids[j.Name] = false
			return
		}
		j.Name = fmt.Sprint(stem, "-", n)
	}
}

// slug makes an id of the first words of text, in any script. It is "" if there are none.
func slug(text string) string {
	parts := strings.FieldsFunc(norm.NFC.String(strings.ToLower(text)), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd)
	})
	var id []rune
	for _, part := range parts {
		word := []rune(strings.TrimLeftFunc(part, unicode.IsMark)) // such as what is left of an emoji
		if len(id) > 0 && len(id)+len(word) > maxIDLength {
			break
		}
		if len(word) > 0 {
			id = append(append(id, word[:min(len(word), maxIDLength)]...), '-')
		}
	}
	name, _ := schedule.ParseName(strings.TrimSuffix(string(id), "-")) // it is "" for none
	return name
}

// assignChannel gives the job the first of its routes that the config has, or the operator's own chat in place of the last one in use.
func (j *job) assignChannel(cfg *config.Config) {
	switch operator := cfg.OperatorAddress(); {
	case !j.toLastChat:
	case operator == wake.CLI:
		j.noteLost("delivery to the chat that was last in use; give the job a channel")
	default:
		j.Channel = operator
		j.note("It answered in the chat that was last in use. Here it answers you, on %s.", operator)
	}
	for _, route := range j.routes {
		to, err := inbox.ParseAddress(route)
		switch {
		case err != nil:
			j.noteLost("the route to %s, which names no chat; give the job a channel", route)
		case !hasChannel(cfg, to):
			j.noteLost("the route to %s, which the config does not have; add it there, and give the job that channel", to)
		case j.Channel == "" || j.Channel == to:
			j.Channel = to
		default:
			j.noteLost("a second route, to %s", to)
		}
	}
}

// hasChannel reports whether the config can send to an address. A webhook never
// counts, because the same name in another scheduler may mean another URL.
func hasChannel(cfg *config.Config, to wake.Address) bool {
	i := slices.IndexFunc(cfg.Channels, func(c config.Channel) bool { return c.Kind == to.Kind() && c.Channel != nil })
	if i < 0 || to.Kind() == "webhook" {
		return false
	}
	_, err := cfg.Channels[i].Channel.Resolve(to)
	return err == nil
}

// addRoute takes a platform and a target as OpenClaw and Hermes write them. Without a target, the route names no chat.
func (j *job) addRoute(platform, target string) {
	platform = strings.ToLower(platform)
	target = strings.TrimPrefix(target, platform+":")
	switch platform {
	case "email":
		platform = "mail"
	case "discord", "slack":
		target = strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(target, "channel:"), "user:"), ":", "/")
	case "telegram":
		target = strings.TrimPrefix(strings.TrimPrefix(target, "tg:"), "group:")
		target = strings.NewReplacer(":topic:", "/", ":", "/").Replace(target)
	}
	j.routes = append(j.routes, strings.TrimSuffix(platform+":"+target, ":"))
}

// suggestFollows notes how `follows` could show the job another job's answer.
// It does not set that itself, because the job would then fire at other times.
func (j *job) suggestFollows(jobs []*job) {
	for _, id := range j.contextFrom {
		i := slices.IndexFunc(jobs, func(other *job) bool { return other.sourceID == id && other.leftOut == "" })
		switch {
		case id == "self" || id == j.sourceID:
			j.noteLost("being shown its own last answer; without `context: fresh` it remembers its earlier runs")
		case i < 0:
			j.noteLost("being shown the last answer of the job %s, which was not imported", id)
		default:
			j.noteLost("being shown the last answer of %s; to run it after that job, with the answer, replace its trigger with `follows: %[1]s`", jobs[i].Name)
		}
	}
}
