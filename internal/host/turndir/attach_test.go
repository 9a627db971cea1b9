package turndir

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

// attaching begins a turn that may attach what is readable, and returns a function that ends it as the daemon does.
func attaching(t *testing.T, readable tools.Readable) (d Dir, end func() (sent string)) {
	s := snapshot()
	s.Grants.Attach, s.Readable = true, readable
	d = Dir(filepath.Join(t.TempDir(), "turn"))
	must.Do(t, d.Begin(s))
	return d, func() string {
		var copies Copies
		defer copies.Close()
		session := tools.NewSession(s)
		d.End(func(r tools.Request, _ error) {
			if outcome, err := session.Replay(r); err == nil {
				_ = copies.Take(d, outcome.Effect.(tools.Attach))
			}
		})
		var sent []string
		for _, f := range copies.Files() {
			sent = append(sent, string(must.Get(io.ReadAll(must.Get(f.Open(t.Context()))))))
		}
		expect.Equal(t, "what is left in the folder", len(must.Get(os.ReadDir(string(d)))), 0)
		return strings.Join(sent, " ")
	}
}

func (d Dir) attach(path string) error { return d.try("attach", fmt.Sprintf(`{"path": %q}`, path)) }

func put(t *testing.T, path, content string) string {
	must.Do(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must.Do(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAFileIsAttachedAsItWasAtTheLastCallForIt(t *testing.T) {
	t.Chdir(t.TempDir())
	d, end := attaching(t, tools.Readable{Anything: true})
	must.Do(t, d.attach(put(t, "a", "draft")))
	must.Do(t, d.attach(put(t, "b", "second")))
	must.Do(t, d.attach(put(t, "a", "first")))
	wantError(t, d.attach(put(t, "a", "")), "it is empty")

	must.Do(t, os.Truncate(put(t, "large", "x"), wake.MaxFileSize+1))
	must.Do(t, syscall.Mkfifo("pipe", 0o600))
	for path, says := range map[string]string{"large": "25 MiB", "pipe": "not a plain file", ".": "make an archive", "gone": "no such file"} {
		wantError(t, d.attach(path), says)
	}
	expect.Equal(t, "sent", end(), "first second")
}

func TestAnAnswerTakesTenFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	d, end := attaching(t, tools.Readable{Anything: true})
	for i := range wake.MaxFiles {
		must.Do(t, d.attach(put(t, fmt.Sprint("file", i), fmt.Sprint(i))))
	}
	wantError(t, d.attach(put(t, "more", "more")), "at most 10")
	expect.Equal(t, "sent", end(), "0 1 2 3 4 5 6 7 8 9")
}

func TestATurnWithoutAShellAttachesOnlyFromItsFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	private := must.Get(filepath.Abs(put(t, "private", "private")))
	d, end := attaching(t, tools.Readable{Folders: []string{must.Get(filepath.Abs("work")), must.Get(filepath.Abs(put(t, "mounted", "mounted")))}})
	put(t, "work/.env", "key")
	must.Do(t, os.Symlink(private, "work/out"))
	must.Do(t, os.Symlink("..", "work/up"))
	must.Do(t, os.Symlink(".env", "work/settings"))
	for _, path := range []string{
		private, "work/../private", "work/out", "work/up/private", put(t, "workshop/a", "beside"), "missing",
		"work/.env", "work/settings", put(t, "work/prod.env", "key"), put(t, "work/.git/config", "key"),
	} {
		wantError(t, d.attach(path), "not among the files that this turn may read")
	}
	must.Do(t, d.attach(put(t, "work/out.d/report", "report")))
	must.Do(t, d.attach("mounted"))
	expect.Equal(t, "sent", end(), "report mounted")
}

func TestAForgedRequestOrCopySendsNoOtherFile(t *testing.T) {
	private := put(t, filepath.Join(t.TempDir(), "private"), "private")
	for name, forge := range map[string]func(path string) error{
		"no copy":     func(string) error { return nil },
		"a link":      func(path string) error { return os.Symlink(private, path) },
		"a hard link": func(path string) error { return os.Link(private, path) },
		"a pipe":      func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		d, end := attaching(t, tools.Readable{})
		must.Do(t, d.write(requestsFile, fmt.Sprintf(`{"tool": "attach", "args": {"path": %q}}`, private)))
		must.Do(t, forge(d.path(copyName(0))))
		expect.Equal(t, "sent with "+name, end(), "")
	}
}
