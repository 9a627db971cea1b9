package importer

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

var hermes = format{"Hermes", readHermes, regexp.MustCompile(
	`^(\w+_(at|claim|snapshot|streak|alerted)|(last|latest|paused)_\w+|monitor_state|description|origin|schedule[._]display)$`)}

func readHermes(j *job, entry record, _ *document) {
	state := entry.word("state")
	j.Title, j.Body, j.Fresh = entry.text("name"), entry.text("prompt"), true
	j.Disabled = entry.isFalse("enabled") || state == "paused"
	j.model, j.workdirs, j.contextFrom = entry.text("model"), entry.list("workdir"), entry.list("context_from")

	script := entry.text("script", "monitor_script")
	switch {
	case state == "completed":
		j.leaveOut("it has completed")
	case entry.isTrue("no_agent"):
		j.leaveOut("it runs the script %.100s, and no agent", script)
	case script != "":
		j.disableUntilChecked("the script " + script)
	case entry.text("monitor_url") != "":
		j.disableUntilChecked("the fetch of its monitor_url") // which may hold a secret
	}
	if skills := strings.Join(entry.list("skills", "skill"), ", "); skills != "" {
		j.Body = cmp.Or(j.Body, "Follow these skills: "+skills+".")
		j.noteLost("its skills, %s; install them for the agent, and name them in the prompt", skills)
	}
	readHermesTrigger(j, entry)
	readHermesRoutes(j, entry)

	repeat := entry.child("repeat")
	times, completed := int(cmp.Or(repeat.number("times"), entry.number("repeat"))), int(repeat.number("completed"))
	switch {
	case times == 0:
	case completed >= times:
		j.leaveOut("it has used up its runs")
	case j.Kind == wake.Cron:
		j.Count = times - completed
	}
}

func readHermesTrigger(j *job, entry record) {
	trigger, next := entry.child("schedule"), entry.instant("next_run_at", j.zone)
	kind, typed := trigger.word("kind"), entry.word("schedule")
	interval := trigger.duration("minutes", time.Minute)
	if d, err := when.Delay(strings.TrimPrefix(typed, "every ")); err == nil {
		kind, interval = "interval", d
	}
	switch kind {
	case "once":
		j.setOnce(trigger.instant("run_at", j.zone))
	case "interval":
		j.setEvery(interval, next, entry.instant("last_run_at", j.zone), entry.instant("created_at", j.zone))
	case "cron", "":
		j.setCron(cmp.Or(trigger.text("expr"), typed), croniter)
		if stamp, err := time.Parse(time.RFC3339, entry.text("next_run_at")); err == nil {
			_, offset := stamp.Zone()
			j.recordedDue, j.offset = stamp, &offset
		}
	default:
		j.leaveOut("its schedule, of the kind %.40q, is not a time", kind)
	}
}

func readHermesRoutes(j *job, entry record) {
	origin := entry.child("origin")
	originChat := strings.TrimSuffix(origin.text("chat_id")+":"+origin.text("thread_id"), ":")
	for route := range strings.SplitSeq(strings.Join(entry.list("deliver"), ","), ",") {
		platform, target, _ := strings.Cut(strings.TrimSpace(route), ":")
		switch platform = strings.ToLower(platform); {
		case platform == "" || platform == "local":
		case target == "" && originChat != "" && (platform == "origin" || platform == origin.word("platform")):
			j.addRoute(origin.word("platform"), originChat)
		default:
			j.addRoute(platform, target)
		}
	}
}
