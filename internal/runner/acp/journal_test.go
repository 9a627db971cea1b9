package acp

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rouse/rouse/internal/testkit/must"
)

func TestAJournalLosesOnlyItsLastTurn(t *testing.T) {
	const (
		before  = `{"operation":"enqueue"}` + "\n" + `{"text":"An earlier question"}` + "\n"
		late    = `{"text":"An earlier answer"}` + "\n"
		turn    = `{"operation":"enqueue"}` + "\n" + `{"text":"It quotes \"operation\":\"enqueue\""}` + "\n"
		summary = `{"subtype":"compact_boundary"}` + "\n"
		cost    = `{"type":"cost-state"}` + "\n"
	)
	for name, c := range map[string]struct {
		added, kept string
		force       bool
	}{
		"after lines that were written late": {added: late + turn, kept: late},
		"with the running cost":              {added: turn + cost, kept: cost},
		"with half a line":                   {added: turn + cost[:len(cost)-2]},
		"unless it has a summary":            {added: turn + summary, kept: turn + summary},
		"with its summary, if it must go":    {added: turn + summary, force: true},
		"unless it was never written":        {added: late, kept: late},
	} {
		path := filepath.Join(t.TempDir(), "journal")
		must.Do(t, os.WriteFile(path, []byte(before+c.added), 0o600))
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		must.Do(t, err)
		err = claude().journal.cut(f, int64(len(before)), c.force)
		must.Do(t, f.Close())
		if got, _ := os.ReadFile(path); string(got) != before+c.kept || (err != nil) != (c.kept == c.added) {
			t.Errorf("%s: it holds %q, after %v", name, got, err)
		}
	}
}
