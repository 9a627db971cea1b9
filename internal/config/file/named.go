package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These bound all the files that one config names. One that is named twice counts twice.
const (
	maxNamedSize  = 64 << 20
	maxNamedFiles = 20_000
)

// ReadText returns the text of a plain file of at most limit bytes as UTF-8, going by its byte-order mark.
// Its error does not name the file.
func ReadText(path string, limit int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a pipe would wait for a writer
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	switch info, err := f.Stat(); {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than %d MiB, the limit for such a file", limit>>20)
	}
	return io.ReadAll(transform.NewReader(io.LimitReader(f, limit), unicode.BOMOverride(transform.Nop)))
}

// ReadText is [ReadText] for a file that v names. It also counts the file against the limits on all such files.
func (v Value) ReadText(path string, limit int64) ([]byte, error) {
	if v.src.namedFiles++; v.src.namedFiles <= maxNamedFiles && v.src.namedSize <= maxNamedSize {
		text, err := ReadText(path, limit)
		if v.src.namedSize += len(text); v.src.namedSize <= maxNamedSize {
			return text, err
		}
	}
	return nil, fmt.Errorf("the config names more than %d files or %d MiB of them, which is the limit", maxNamedFiles, maxNamedSize>>20)
}

// Include reads the text of another YAML file as a part of the one that v is in. Its paths are relative to
// itself, and its faults name it. ifEmpty says what to do about a file that holds no value.
func (v Value) Include(path string, text []byte, ifEmpty string) (root Value, ok bool) {
	src := &source{reading: v.src.reading, name: path, file: path, ifEmpty: ifEmpty}
	return src.parse(text)
}

// Where says where v is, for a fault that is reported on from: "line 3", and the file if that is another.
func (v Value) Where(from Value) string {
	if v.src.file == from.src.file {
		return fmt.Sprint("line ", v.line)
	}
	return fmt.Sprintf("line %d of %s", v.line, v.src.name)
}

// Glob returns the absolute paths that v names, in order. If it is a pattern, it also returns the folders in
// which a new entry could add to them. As in a shell, a wildcard passes over names that start with a dot.
func (v Value) Glob() (paths, folders []string) {
	text, path := v.Word(), v.Path()
	wildcard := strings.IndexAny(text, "*?[")
	if _, err := os.Lstat(path); path == "" {
		return nil, nil
	} else if wildcard < 0 || err == nil {
		return []string{path}, nil
	}
	start := strings.LastIndexByte(text[:wildcard], '/') + 1
	base, _ := Absolute(text[:start], filepath.Dir(v.src.file)) // Path has reported any error
	pattern := filepath.Clean(text[start:])
	paths, err := match(base, pattern)
	switch _, unreadable := os.ReadDir(base); {
	case strings.Contains(pattern, "**"):
		v.Fault("** does not reach into subfolders; give a pattern for each depth, as in [jobs/*.yaml, jobs/*/*.yaml]")
	case err != nil:
		v.Fault("%.80q is not a pattern: it has a [ that is not closed, or ends in a backslash", text)
	case errors.Is(unreadable, fs.ErrNotExist):
		v.Fault("there is no folder %q", base)
	case unreadable != nil:
		v.Fault("%v", unreadable)
	case paths == nil:
		v.checkEnding(base, pattern)
	}
	for folder := filepath.Dir(pattern); folder != "."; folder = filepath.Dir(folder) {
		matched, _ := match(base, folder) // its error is that of the whole pattern
		folders = append(folders, matched...)
	}
	return paths, append(folders, base)
}

// checkEnding refuses a pattern that matches nothing only because the files spell their ending the other way.
func (v Value) checkEnding(base, pattern string) {
	stem := strings.TrimSuffix(strings.TrimSuffix(pattern, ".yaml"), ".yml")
	if missed, _ := match(base, stem+".y*ml"); missed != nil {
		v.Fault("it matches no file, though there is %s; give both the same ending", missed[0])
	}
}

func match(base, pattern string) (paths []string, err error) {
	names, err := fs.Glob(os.DirFS(base), pattern)
	dots := func(path string) int { return strings.Count("/"+path, "/.") }
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return dots(name) > dots(pattern) }) {
		paths = append(paths, filepath.Join(base, name))
	}
	return paths, err
}
