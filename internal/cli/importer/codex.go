package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/wake"
)

var codex = format{"Codex", readCodex, regexp.MustCompile(`^(version|\w+_at|target)$`)}

func readCodex(j *job, entry record, _ *document) {
	status := entry.word("status")
	j.Title, j.Body = cmp.Or(entry.text("name"), j.sourceID), entry.text("prompt")
	j.Disabled = status != "active" && status != ""
	j.Fresh = entry.word("kind") != "heartbeat" // which goes on in one thread
	j.model, j.workdirs, j.worktree = entry.text("model"), entry.list("cwds"), entry.word("execution_environment") == "worktree"
	if status == "deleted" {
		j.leaveOut("it was deleted")
	}

	j.Kind = wake.Cron
	for _, line := range ruleLines(entry.text("rrule")) {
		switch m := ruleStart.FindStringSubmatch(line); {
		case m != nil:
			j.setRuleStart(m[1], m[2], m[3] != "")
		case isRule(line):
			j.Expression = strings.TrimPrefix(strings.ToUpper(line), "RRULE:")
		default:
			j.noteLost("%.100s", line)
		}
	}
	if j.StartAt.IsZero() && !isTimeOfDay(j.Expression) {
		j.startWhenSaved(cmp.Or(entry.instant("updated_at", j.zone), entry.instant("created_at", j.zone)))
	}
	if strings.Contains(j.Expression, "BYHOUR") && !j.StartAt.IsZero() && !strings.HasSuffix(j.zone.String(), "UTC") {
		j.note("Some releases of Codex read the hours of such a rule in UTC. If you made up for that, set its timeZone to UTC.")
	}
}

var ruleStart = regexp.MustCompile(`(?i)^DTSTART(?:;VALUE=[\w-]+)?(?:;TZID=([^:]+))?[:=](\d{8}(?:T\d{6})?)(Z?)$`)

var ruleSeparator = regexp.MustCompile(`\s*([;,=:])[ \t]*`)

// ruleLines splits the lines of an rrule, which may have been joined by blanks.
func ruleLines(text string) []string {
	return strings.Fields(ruleSeparator.ReplaceAllString(text, "$1"))
}

func isRule(line string) bool {
	line = strings.ToUpper(line)
	return strings.Contains(line, "FREQ=") && !strings.HasPrefix(line, "EXRULE")
}

func (j *job) setRuleStart(zone, clock string, isUTC bool) {
	if isUTC {
		zone = "UTC"
	}
	j.setZone(zone)
	const layout = "20060102T150405"
	var err error
	if j.StartAt, err = time.ParseInLocation(layout[:len(clock)], strings.ToUpper(clock), j.zone); err != nil {
		j.leaveOut("its start, %s, is not a time", clock)
	}
}

// startWhenSaved starts a rule at the time when the job was last saved. Codex stores no start, and counts from each run or edit.
func (j *job) startWhenSaved(saved time.Time) {
	if j.StartAt = saved.Truncate(time.Minute); saved.IsZero() {
		j.note("Its rule has no start, so it counts from the midnight before rouse first loads it.")
		return
	}
	j.note("Its rule has no start, and Codex counted from the last run. Here it counts from when the job was last saved.")
}

// isTimeOfDay reports whether a rule names times on every day or on some weekdays, and so needs no start.
func isTimeOfDay(rule string) bool {
	parts := map[string]string{}
	for part := range strings.SplitSeq(rule, ";") {
		name, value, _ := strings.Cut(part, "=")
		parts[name] = value
	}
	onDays := parts["FREQ"] == "DAILY" || parts["FREQ"] == "WEEKLY" && parts["BYDAY"] != ""
	return onDays && parts["BYHOUR"] != "" && parts["BYMINUTE"] != "" && parts["COUNT"] == "" && cmp.Or(parts["INTERVAL"], "1") == "1"
}

// splitCodexRules makes an entry of each rule of an automation, since a schedule has only one.
func splitCodexRules(fields map[string]any) (entries []any) {
	lines := ruleLines(textOf(fields["rrule"]))
	shared := strings.Join(slices.DeleteFunc(slices.Clone(lines), isRule), "\n")
	for _, line := range lines {
		if isRule(line) {
			entry := maps.Clone(fields)
			entry["rrule"], entries = shared+"\n"+line, append(entries, entry)
		}
	}
	if entries == nil {
		return []any{fields}
	}
	return entries
}
