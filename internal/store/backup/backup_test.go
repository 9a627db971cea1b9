package backup_test

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/store/backup"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/migrations"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

var now = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

// newState returns a state folder with an empty store, and files below agents/.
func newState(t *testing.T, files map[string]string) backup.Source {
	t.Helper()
	dir := t.TempDir()
	must.Do(t, must.Get(sqlite.Open(t.Context(), statedir.Store(dir), nil)).Close())
	for name, text := range files {
		path := filepath.Join(statedir.Agents(dir), name)
		must.Do(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	return backup.Source{StateDir: dir, InHome: map[string][]string{"open": {".claude/projects", ".claude/plans"}}}
}

func write(t *testing.T, from backup.Source) (file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "copy.db")
	must.Get(from.Write(t.Context(), file))
	return file
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must.Do(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = string(must.Get(os.ReadFile(filepath.Join(dir, path))))
		}
		return err
	}))
	return files
}

func names(dir string) (all []string) {
	for _, entry := range must.Get(os.ReadDir(dir)) {
		all = append(all, entry.Name())
	}
	return all
}

func TestARestoreBringsBackTheConversationsAndKeepsWhatItReplaces(t *testing.T) {
	long, wholeParts := strings.Repeat("a line\n", 400_000), strings.Repeat("x", 1<<20)
	from := newState(t, map[string]string{
		"boxed/contexts/c-0/session.jsonl": long, "boxed/contexts/c-0/deep/empty": "", "boxed/contexts/c-0/\xff": wholeParts,
		"open/home/.claude/projects/s.jsonl": "talk", "open/home/.claude/.credentials.json": "sign-in", "open/work/notes": "work",
		"open/guests/g-0/home/.claude/projects/s.jsonl": "a guest's",
	})
	file := write(t, from)
	to := newState(t, map[string]string{"boxed/contexts/c-1/session.jsonl": "later", "open/home/.claude/.credentials.json": "new"})

	expect.Equal(t, "the files", must.Get(backup.Check(t.Context(), file, now)).Files, 5)
	setAside := must.Get(backup.Restore(t.Context(), file, to.StateDir, now))

	const suffix = ".replaced-20270105T090000Z"
	expect.Equal(t, "set aside", setAside, []string{statedir.Store(to.StateDir) + suffix, to.StateDir + "/agents/boxed/contexts" + suffix})
	must.Do(t, sqlite.Inspect(t.Context(), setAside[0]))
	expect.Equal(t, "the agents' files", filesIn(t, statedir.Agents(to.StateDir)), map[string]string{
		"boxed/contexts/c-0/session.jsonl": long, "boxed/contexts/c-0/deep/empty": "", "boxed/contexts/c-0/\xff": wholeParts,
		"boxed/contexts" + suffix + "/c-1/session.jsonl": "later",
		"open/home/.claude/projects/s.jsonl":             "talk", "open/home/.claude/.credentials.json": "new",
		"open/guests/g-0/home/.claude/projects/s.jsonl": "a guest's",
	})
	expect.Equal(t, "the files left in the store", must.Get(backup.Check(t.Context(), statedir.Store(to.StateDir), now)).Files, 0)
}

func TestAStoreOfTheFirstReleaseIsRestoredInItsOwnFormat(t *testing.T) {
	file, to := filepath.Join(t.TempDir(), "rouse.db.format1"), newState(t, nil)
	must.Do(t, os.WriteFile(file, must.Get(os.ReadFile("../testdata/format1/rouse.db")), 0o600))

	if contents := must.Get(backup.Check(t.Context(), file, now)); contents.Schedules == 0 {
		t.Errorf("the check found no schedule: %+v", contents)
	}
	must.Get(backup.Restore(t.Context(), file, to.StateDir, now))

	var format int
	must.Do(t, sqlite.Read(t.Context(), statedir.Store(to.StateDir), func(q *db.Query) { q.Row(migrations.SelectFormat)(&format) }))
	expect.Equal(t, "the format, which the first release must be able to open", format, 1)
}

func TestABackupTakesNoLinkPipeOrEndlessFile(t *testing.T) {
	from := newState(t, map[string]string{"a/contexts/c-0/kept": "kept", "a/contexts/c-0/huge": "", "a/home/key": "key"})
	dir := from.StateDir + "/agents/a/contexts/c-0/"
	must.Do(t, errors.Join(
		os.Symlink("../../home/key", dir+"file"), os.Symlink("../../home", dir+"folder"), syscall.Mkfifo(dir+"pipe", 0o600), os.Truncate(dir+"huge", 2<<30)))

	file, to := filepath.Join(t.TempDir(), "copy.db"), t.TempDir()
	expect.Equal(t, "left out", must.Get(from.Write(t.Context(), file)), []string{dir + "huge"})
	must.Get(backup.Restore(t.Context(), file, to, now))
	expect.Equal(t, "restored", filesIn(t, statedir.Agents(to)), map[string]string{"a/contexts/c-0/kept": "kept"})
}

func TestABackupThatIsNotWholeIsRefused(t *testing.T) {
	from := newState(t, map[string]string{"a/contexts/c-0/session": "talk"})
	for _, statement := range []string{
		`UPDATE backup_files SET data = substr(data, 1, length(data) - 1)`,
		`UPDATE backup_files SET path = '../../../token'`,
		`UPDATE backup_folders SET agent = '..'`,
		`UPDATE backup_folders SET path = 'home/../../../bin'`,
		`DROP TABLE schedules`,
	} {
		file := write(t, from)
		pool := must.Get(sql.Open("sqlite", file))
		must.Get(pool.Exec(statement))
		must.Do(t, pool.Close())
		_, err := backup.Check(t.Context(), file, now)
		expect.Error(t, err, "not a whole backup")
	}
	for _, keep := range []int64{0, 100, 40_000} {
		file := write(t, from)
		must.Do(t, os.Truncate(file, keep))
		_, err := backup.Check(t.Context(), file, now)
		expect.Error(t, err, "not a whole backup")
	}
}

func TestABackupThatIsCutOffLeavesNothing(t *testing.T) {
	from, dir := newState(t, nil), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := from.Write(ctx, filepath.Join(dir, "copy.db"))
	expect.Error(t, err, "no backup was written")
	expect.Equal(t, "the folder", names(dir), nil)
}

func TestASeriesKeepsItsNewestAndTouchesNothingElse(t *testing.T) {
	from, series := newState(t, nil), backup.Series{Dir: t.TempDir(), Every: time.Hour, Keep: 2}
	for _, name := range []string{"mine.db", "rouse-20990101T000000Z.db", "rouse-20270101T000000Z.db.123.draft"} {
		must.Do(t, os.WriteFile(filepath.Join(series.Dir, name), nil, 0o600))
	}
	at := now
	for i := range 5 {
		_, _, err := series.Add(t.Context(), from, at)
		must.Do(t, err)
		if at = series.Next(at); i == 1 {
			must.Get(series.Pin(at))
		}
	}
	want := []string{"mine.db", "rouse-20270105T100000Z-kept.db", "rouse-20270105T120000Z.db", "rouse-20270105T130000Z.db", "rouse-20990101T000000Z.db"}
	expect.Equal(t, "the folder", names(series.Dir), want)

	must.Do(t, os.Truncate(statedir.Store(from.StateDir), 40_000))
	_, _, err := series.Add(t.Context(), from, at)
	expect.Error(t, err, "damaged")
	expect.Equal(t, "the folder after a failure", names(series.Dir), want)
}
