package signin

import (
	"io"
	"os"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/text/secret"
)

const (
	minToken  = 12 // a shorter value is no secret, but a word such as "ollama"
	maxTokens = 64 // how many of a file's latest tokens are remembered
)

// known has the tokens of every home, by file. It outlasts a reload, since a
// token that was replaced may still be valid.
var known secret.Set

// Tokens returns a secret that stands for every token that a [Watch] has found, or finds later.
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
		if err != nil || isUnchanged(w.read[l.file], now) {
			continue
		}
		if doc := w.home.read(l); doc != nil { // otherwise it may be half written, and is read again next time
			w.read[l.file] = now
			w.home.remember(l, doc)
		}
	}
}

func isUnchanged(before, now os.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}

// remember adds the tokens in a file to [Tokens].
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

// isReference reports whether a value only stands for a key: pi's $VARIABLE or !COMMAND,
// or a placeholder of rouse's that a program has saved.
func isReference(key string) bool {
	return strings.HasPrefix(key, "$") || strings.HasPrefix(key, "!") || strings.Contains(key, "rouse-placeholder-")
}

// Writer returns a writer that calls [Watch.Look] before it passes on a process's output.
// So even a token that was just refreshed is known before any text that holds it.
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
