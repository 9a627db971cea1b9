package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"
)

var openClaw = format{"OpenClaw", readOpenClaw, regexp.MustCompile(
	`^(jobId|state|status|(created|updated|lastRun|nextRun)At(Ms)?|last[A-Z]\w*|configRevision|description|deleteAfterRun|wakeMode|sessionKey|isolation` +
		`|schedule\.anchorMs|delivery\.(bestEffort|channel|to|threadId)|payload\.(bestEffortDeliver|channel|to))$`)}

func readOpenClaw(j *job, entry record, _ *document) {
	payload := entry.child("payload")
	kind := payload.text("kind")
	j.Title, j.Disabled = entry.text("displayName", "name"), entry.isFalse("enabled")
	j.Body = cmp.Or(payload.text("message", "text"), entry.text("message", "text"))
	if j.Body == "" && kind != "" {
		j.leaveOut("its payload, of the kind %.40q, has no prompt", kind)
	}
	j.model = cmp.Or(payload.text("model"), entry.text("model"))
	if j.Limits.TurnTimeout = payload.duration("timeoutSeconds", time.Second); payload.text("timeoutSeconds") != "" && j.Limits.TurnTimeout == 0 {
		j.noteLost("having no timeout; it has the agent's")
	}

	switch session := entry.word("sessionTarget"); session {
	case "":
		j.Fresh = strings.EqualFold(kind, "agentTurn")
	case "isolated", "main":
		j.Fresh = session == "isolated"
	default:
		j.noteLost("its session, %s; it shares the context of its channel", session)
	}
	if agent := entry.text("agentId"); agent != "" && agent != "main" {
		j.note("It was a job of the agent %s.", agent)
	}
	if entry.child("trigger").text("script") != "" {
		j.disableUntilChecked("its trigger script")
	}
	readOpenClawTrigger(j, entry)
	readOpenClawRoute(j, entry)
}

func readOpenClawTrigger(j *job, entry record) {
	trigger, state := entry.child("schedule"), entry.child("state")
	kind, expression := trigger.word("kind"), cmp.Or(trigger.text("expr", "cron"), entry.text("schedule"))
	// OpenClaw reads a time with no offset as UTC, whatever the job's zone.
	next := state.instant("nextRunAtMs", time.UTC)
	at := cmp.Or(trigger.instant("atMs", time.UTC), trigger.instant("at", time.UTC))
	interval := trigger.duration("everyMs", time.Millisecond)
	j.setZone(trigger.text("tz"))
	switch {
	case kind == "at" || kind == "" && !at.IsZero():
		j.setOnce(at)
	case kind == "every" || kind == "" && interval > 0:
		// It counts from the last run if there was one, and so drifts off its anchor.
		anchor := cmp.Or(trigger.instant("anchorMs", time.UTC), entry.instant("createdAtMs", time.UTC))
		if last := state.instant("lastRunAtMs", time.UTC); last.After(anchor) {
			anchor = last.Add(interval)
		}
		j.setEvery(interval, next, anchor)
	case kind == "cron" || kind == "":
		j.setCron(expression, croner)
		j.Jitter, j.recordedDue = trigger.duration("staggerMs", time.Millisecond), next
	default:
		j.leaveOut("its schedule, of the kind %.40q, is not a time", kind)
	}
}

func readOpenClawRoute(j *job, entry record) {
	route := entry.child("delivery")
	mode := route.word("mode")
	if older := entry.child("payload"); route.fields == nil {
		if route = older; older.isFalse("deliver") || !older.isTrue("deliver") && older.text("to") == "" {
			j.toLastChat = entry.word("sessionTarget") == "main" && !older.isFalse("deliver") // where the main session answers
			return
		}
	}
	switch mode {
	case "", "announce", "deliver":
	case "webhook":
		j.noteLost("delivery to a webhook; add it under channels, and give the job that channel") // its URL may hold a secret
		return
	default:
		return
	}
	platform, target := route.word("channel", "provider"), route.text("to")
	if thread := route.text("threadId"); thread != "" && target != "" && !strings.Contains(target, ":topic:") {
		target += ":" + thread
	}
	if platform == "" || platform == "last" {
		var named bool
		if platform, target, named = strings.Cut(target, ":"); !named {
			j.toLastChat = true
			return
		}
	}
	j.addRoute(platform, target)
}

// joinOpenClawState gives the entries their state from the file beside path, where some releases keep it.
func joinOpenClawState(entries []any, path string) error {
	statePath := strings.TrimSuffix(path, ".json") + "-state.json"
	text, err := readFile(statePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var root any
	if err == nil {
		root, err = parseJSON(text)
	}
	if err != nil {
		return fmt.Errorf("its state is in %s: %w", statePath, err)
	}
	states := newRecord(root).child("jobs")
	for _, entry := range entries {
		r := newRecord(entry)
		if state := states.child(r.text("id")).fields["state"]; state != nil && r.fields != nil {
			r.fields["state"] = state
		}
	}
	return nil
}
