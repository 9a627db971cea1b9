package signin

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/text/secret"
)

const (
	minToken  = 12 // a shorter text is a word such as "ollama"
	maxTokens = 64 // that are remembered of one file, the newest
)

// known has the tokens of every home, by file. It outlasts a reload, since a
// token that was replaced may be good for a while yet.
var known secret.Set

// Tokens stands for all that any [Watch] has found, or will find.
func Tokens() secret.Text { return known.Text() }

// A Watch adds a home's tokens to [Tokens]. It is safe for concurrent use.
type Watch struct {
	home Home

	mu   sync.Mutex
	read map[string]os.FileInfo // each file as it was when it was read
}

// Watch returns a watch that has not looked yet.
func (h Home) Watch() *Watch {
	return &Watch{home: h, read: map[string]os.FileInfo{}}
}

// Look reads the files that have changed.
func (w *Watch) Look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, l := range w.home.layouts() {
		now, err := os.Stat(w.home.Path(l.file))
		before := w.read[l.file]
		if err != nil || before != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size() {
			continue
		}
		if doc := w.home.read(l); doc != nil { // else it may be half written
			w.read[l.file] = now
			w.home.remember(l, doc)
		}
	}
}

func (h Home) remember(l layout, doc object) {
	var tokens []string
	for _, provider := range l.providers(doc) {
		for _, field := range append(strings.Fields(l.private), l.key, l.access, l.refresh, l.id) {
			if token := l.entry(doc, provider).text(field); len(token) >= minToken && !isReference(token) {
				tokens = append(tokens, token)
			}
		}
	}
	known.Add(h.Path(l.file), maxTokens, tokens...)
}

// isReference is true of what only stands for a key: pi's $VARIABLE and !COMMAND,
// and a placeholder of rouse's that a program has saved.
func isReference(key string) bool {
	return slices.ContainsFunc([]string{"$", "!"}, func(sign string) bool { return strings.HasPrefix(key, sign) }) || strings.Contains(key, "rouse-placeholder-")
}

// Writer returns a writer that looks before it passes on a process's output. So a
// token is known before any text that holds it, however lately it was refreshed.
func (w *Watch) Writer(out io.Writer) io.Writer {
	if _, direct := out.(*os.File); direct || out == nil {
		return out
	}
	return watchedWriter{out, w}
}

// Reader is [Watch.Writer] for a pipe from a process.
func (w *Watch) Reader(in io.ReadCloser) io.ReadCloser { return watchedReader{in, w} }

type watchedWriter struct {
	io.Writer
	watch *Watch
}

func (w watchedWriter) Write(p []byte) (int, error) {
	w.watch.Look()
	return w.Writer.Write(p)
}

type watchedReader struct {
	io.ReadCloser
	watch *Watch
}

func (r watchedReader) Read(p []byte) (int, error) {
	defer r.watch.Look()
	return r.ReadCloser.Read(p)
}
