package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

const (
	imageBudget = 12 << 20 // Gemini takes 20 MB in a request, after base64
	imageTokens = 500      // a guess, since it goes by the model and the size

	imagesWithheld = "\n\n[The images among these files are not shown to you, since your endpoint does not take them.]"
)

func dataURL(i runner.Image) string { return "data:" + i.MediaType + ";base64," + i.Base64() }

// chatContent returns a message's text, as a list of parts if it has images.
func (m message) chatContent() any {
	if m.images == nil {
		return m.textToSend()
	}
	parts := []map[string]any{{"type": "text", "text": m.textToSend()}}
	for _, i := range m.images {
		parts = append(parts, map[string]any{"type": "image_url", "image_url": map[string]any{"url": dataURL(i)}})
	}
	return parts
}

// responsesContent is the same for the Responses API.
func (m message) responsesContent() any {
	if m.images == nil {
		return m.textToSend()
	}
	parts := []map[string]any{{"type": "input_text", "text": m.textToSend()}}
	for _, i := range m.images {
		parts = append(parts, map[string]any{"type": "input_image", "image_url": dataURL(i), "detail": "auto"})
	}
	return parts
}

var aboutImages = regexp.MustCompile(`(?i)image|vision|multimodal`)

// mayBeImages reports whether a request's images could have caused a failure. Endpoints word that in every way, and some as their own fault.
func (f *failure) mayBeImages() bool {
	ofForm := []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity}
	return slices.Contains(ofForm, f.status) && f.kind != overflow || f.status == http.StatusRequestEntityTooLarge ||
		f.status != http.StatusTooManyRequests && aboutImages.MatchString(f.said)
}

// dropImages takes the images out of the turn's prompt and tells the model so. It reports whether there were any.
func (s *session) dropImages(why *failure) bool {
	for _, h := range []history{s.current, s.unanswered} {
		if len(h) > 0 && h[0].images != nil {
			h[0].images, h[0].Text = nil, h[0].Text+imagesWithheld
			s.notice("the turn goes on without its images, after: %s", why.cause)
			return true
		}
	}
	return false
}

var (
	_ wake.FileRunner = (*Runner)(nil)
	_ wake.Attacher   = (*Runner)(nil)
)

// FileDir implements [wake.FileRunner].
func (r *Runner) FileDir(c wake.Conversation) string { return r.ws.FileDir(c) }

// printFile runs where the model's own commands do, and so can read just what they can.
const printFile = `case $1 in "~/"*) set -- "$HOME/${1#??}";; esac
[ -f "$1" ] || { echo "there is no such plain file" >&2; exit 1; }
exec cat < "$1"`

// OpenAttachment implements [wake.Attacher]. With no shell, the agent has only the files that were sent to it.
func (r *Runner) OpenAttachment(ctx context.Context, c wake.Conversation, approve bool, path string) (io.ReadCloser, error) {
	if r.shell == nil || !approve {
		return turndir.OpenReadable(path, tools.Readable{Folders: []string{r.ws.Received(c)}})
	}
	ctx, cancel := context.WithTimeout(ctx, shellTimeout)
	content, stdout := io.Pipe()
	commandOutput := &commandOutput{PipeReader: content, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(commandOutput.done)
		stderr := process.NewTail(runner.KeptStderr)
		status, err := r.shellFor(c, approve).Exec(ctx, c.Name, []string{"sh", "-c", printFile, "attach", path}, stdout, stderr)
		if err == nil && status != 0 {
			err = errors.New(cmp.Or(strings.TrimSpace(stderr.String()), fmt.Sprint("reading it ended with status ", status)))
		}
		stdout.CloseWithError(err)
	}()
	return commandOutput, nil
}

// commandOutput is the output of a command, which ends when that is closed.
type commandOutput struct {
	*io.PipeReader
	cancel context.CancelFunc
	done   chan struct{}
}

func (p *commandOutput) Close() error {
	err := p.PipeReader.Close()
	p.cancel()
	<-p.done
	return err
}
