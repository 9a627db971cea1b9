package rouse_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/must"
)

func read(path string) string { return string(must.Get(os.ReadFile(path))) }

// filesLike returns the repository's files whose names end in suffix.
func filesLike(t *testing.T, suffix string) (paths []string) {
	must.Do(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestTheLibrarysPageQuotesTheExampleThatRuns(t *testing.T) {
	samples := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("docs/library.md"), -1)
	if len(samples) == 0 {
		t.Fatal("the page has no sample")
	}
	examples := read("example_test.go") + read("examples/hello/main.go") + read("examples/hello/main_test.go") + read("examples/concierge/product.go")
	for _, sample := range samples {
		if !strings.Contains(examples, sample[1]) {
			t.Errorf("in no example:\n%s", sample[1])
		}
	}
}

func TestTheReadmesProgramPrintsWhatTheReadmeSays(t *testing.T) {
	readme, dir := read("README.md"), t.TempDir()
	program := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(readme)[1]
	must.Do(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o600))
	t.Setenv("DATABASE_URL", filepath.Join(dir, "rouse.db"))
	out, err := exec.CommandContext(t.Context(), "go", "run", filepath.Join(dir, "main.go")).CombinedOutput()
	if err != nil || !strings.Contains(readme, "It prints `"+strings.TrimSpace(string(out))+"`") {
		t.Errorf("it printed %q, and ended with %v", out, err)
	}
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range filesLike(t, ".md") {
		for _, m := range link.FindAllStringSubmatch(read(page), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor := m[2]; anchor != "" && !slices.Contains(anchors(read(target)), anchor) {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}

var notInAnchor = regexp.MustCompile(`[^\w -]`)

// anchors returns the names by which a link can lead to the headings of a Markdown page.
func anchors(page string) (names []string) {
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") {
			heading := strings.ToLower(strings.TrimLeft(line, "# "))
			names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(heading, ""), " ", "-"))
		}
	}
	return names
}

func TestEveryTestThatTheGuaranteesNameExists(t *testing.T) {
	var tests strings.Builder
	for _, path := range filesLike(t, "_test.go") {
		tests.WriteString(read(path))
	}
	names := regexp.MustCompile(`\bTest[A-Z]\w+`).FindAllString(read("docs/guarantees.md"), -1)
	if len(names) == 0 {
		t.Fatal("the page names no test")
	}
	for _, name := range names {
		if !strings.Contains(tests.String(), "func "+name+"(") {
			t.Errorf("there is no %s", name)
		}
	}
}
