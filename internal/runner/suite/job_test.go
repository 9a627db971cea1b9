package suite

import (
	"path"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/wake"
)

func TestAJobsTurnHasItsOwnModelAndWorkdir(t *testing.T) {
	t.Parallel()
	for _, row := range table() {
		if row.name == "pi" || row.name == "claude" { // the example of a nightly fix holds them to it
			continue
		}
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			job := conversation("main")
			job.Overrides, row.model = wake.Overrides{Model: row.model, Workdir: t.TempDir()}, "the-agents-own"
			r := newRig(t, row, true)
			last := r.take(t, plan{in: &job, prompt: "Where are you?", calls: r.run("pwd")}).last()
			expect.Equal(t, "the model", last.Model, path.Base(job.Overrides.Model))
			expect.Text(t, strings.Join(last.Results(), "\n"), job.Overrides.Workdir)
		})
	}
}
