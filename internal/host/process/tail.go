package process

import (
	"fmt"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
)

// A Tail is a writer that keeps the end of what it is given. It is safe for
// concurrent use.
type Tail struct {
	mu      sync.Mutex
	size    int
	kept    []byte // up to twice size, so that short writes seldom move it
	written int64
}

// NewTail returns a Tail that keeps the last size bytes.
func NewTail(size int) *Tail { return &Tail{size: size} }

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.written += int64(len(p))
	t.kept = append(t.kept, last(p, t.size)...)
	if len(t.kept) > 2*t.size {
		t.kept = append(t.kept[:0], last(t.kept, t.size)...)
	}
	return len(p), nil
}

// Cut reports whether more was written than is kept.
func (t *Tail) Cut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.written > int64(t.size)
}

// String returns what is kept as valid UTF-8, in no more than the Tail's size, after a [secret.StartCut] if there was more.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := words.Valid(words.Suffix(string(t.kept), t.size))
	if t.written > int64(t.size) || len(text) > t.size { // a replacement is longer than a bad byte
		return secret.StartCut + words.Suffix(text, t.size)
	}
	return text
}

// Marked returns text, which the caller has made from [Tail.String]. If the start was cut, it adds a first line that says so.
func (t *Tail) Marked(text string) string {
	if t.Cut() {
		return "[the output was longer; this is its end]\n" + text
	}
	return text
}

// Explain returns err followed by the last lines that were written, if any.
func (t *Tail) Explain(err error) error {
	lines := strings.Split(strings.TrimSpace(t.String()), "\n")
	if over := len(lines) - 10; over > 0 {
		lines = lines[over:]
		lines[0] = secret.StartCut + lines[0]
	}
	if text := strings.Join(lines, "\n"); text != "" {
		return fmt.Errorf("%w: %s", err, text)
	}
	return err
}

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }
