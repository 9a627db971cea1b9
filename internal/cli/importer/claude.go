package importer

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rouse/rouse/cron"
	"github.com/rouse/rouse/internal/text/words"
)

var (
	claudeCode    = format{"Claude Code", readClaudeCode, regexp.MustCompile(`^(created|last)[A-Z]\w*$`)}
	claudeDesktop = format{"Claude Desktop", readClaudeDesktop, regexp.MustCompile(`^((created|last|notify)[A-Z]\w*|disableJitter)$`)}
)

func readClaudeCode(j *job, entry record, _ *document) {
	j.Title, j.Body, j.Disabled = entry.text("name"), entry.text("prompt"), entry.isFalse("enabled")
	j.setCron(entry.text("cron"), claudeCron)
	permanent := entry.isTrue("permanent")
	if entry.isTrue("recurring") {
		if !permanent {
			j.note("Claude Code ends such a task after seven days. Here it goes on, unless you give it an endAt.")
		}
		return
	}
	// Any other task fires at the first match after it was made.
	created := entry.instant("createdAt", j.zone)
	if created.IsZero() {
		j.Count = 1
	} else if expr, err := cron.Parse(j.Expression); err == nil {
		at, _ := expr.Next(created.In(j.zone)) // a one-shot with no time is refused
		j.setOnce(at)
	}
}

func readClaudeDesktop(j *job, entry record, doc *document) {
	j.Title, j.Disabled, j.Fresh = cmp.Or(entry.text("displayName", "name"), j.sourceID), entry.isFalse("enabled"), true
	j.model, j.workdirs, j.worktree = entry.text("model"), entry.list("cwd", "userSelectedFolders"), entry.isTrue("useWorktree")

	switch at, expression := entry.instant("fireAt", j.zone), entry.text("cronExpression"); {
	case expression != "":
		j.setCron(expression, claudeCron)
		j.recordedDue = entry.instant("lastScheduledFor", j.zone)
	case !at.IsZero():
		j.setOnce(at)
	default:
		j.leaveOut("it has no schedule, and ran only when asked")
	}

	named, beside := entry.text("filePath"), filepath.Join(filepath.Dir(doc.path), filepath.Base(j.sourceID), skillFile)
	var err error
	if j.Body, err = readSkill(named); err != nil {
		if j.Body, _ = readSkill(beside); j.Body == "" {
			j.leaveOut("its prompt is in %.150s (%v); copy that file to %s", named, err, beside)
		}
	}
}

const skillFile = "SKILL.md"

var frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\z)`)

// readSkill returns the prompt in a task's SKILL.md. It reads no other kind of file, so that a job cannot pull a key into a prompt.
func readSkill(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", errors.Unwrap(err)
	case filepath.Base(path) != skillFile || !info.Mode().IsRegular():
		return "", errors.New("not a plain file named " + skillFile)
	}
	text, err := readFile(path)
	prompt := strings.ReplaceAll(words.Valid(string(text)), "\r\n", "\n")
	return strings.TrimSpace(frontMatter.ReplaceAllString(prompt, "")), err
}
