package runner_test

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/wake"
)

func TestTextFilesAreFencedWithinABudgetAndTheOthersCounted(t *testing.T) {
	var files []wake.File
	for _, f := range [][2]string{
		{"photo", "GIF89a"}, {"pdf", "%PDF-1.7"}, {"utf8", "\ufeffé"}, {"utf16", "\xff\xfea\x00b\x00"}, {"long", "123456789"}, {"last", "more"},
	} {
		files = append(files, wake.File{Name: f[0], Size: int64(len(f[1])), Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(f[1])), nil
		}})
	}
	got := runner.Texts(t.Context(), files, 7)
	var fenced []string
	for _, match := range regexp.MustCompile(`<data-\w+>\n([^<]*)\n</`).FindAllStringSubmatch(got, -1) {
		fenced = append(fenced, match[1])
	}
	expect.Equal(t, "what is fenced", fenced, []string{"utf8\né", "utf16\nab", "long\n123"})
	expect.Equal(t, "the cuts that are marked", strings.Count(got, "only the start"), 1)
	expect.Text(t, got, "cannot read 2 of")
	expect.Equal(t, "for a photo alone", runner.Texts(t.Context(), files[:1], 7), "")
}
