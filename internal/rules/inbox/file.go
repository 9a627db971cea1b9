package inbox

import (
	"cmp"
	"path"
	"strings"
	"unicode"

	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A File is one that the store holds. It is loose until it belongs to a message, or to a turn's answer.
type File struct {
	ID            int64
	Message, Turn int64 // at most one is set
	Name          string
	Size          int64
}

// FileNames returns the name of each file.
func FileNames(files []File) []string {
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	return names
}

// MaxGuestBytes bounds the files that are kept from all of one agent's guests, and for them, at one time.
const MaxGuestBytes = 1 << 30

// The refusals of a file that is past a limit. Each completes "it was left out, since".
var (
	ErrLargeFile  = refusal.TooLarge.Errorf("it is larger than the limit of %s", words.Size(wake.MaxFileSize))
	ErrManyFiles  = refusal.TooLarge.Errorf("at most %d files go with one message", wake.MaxFiles)
	ErrGuestFiles = refusal.TooLarge.Errorf("the %s for guests' files is used up", words.Size(MaxGuestBytes))
)

// CheckGuestRoom refuses one more file for an agent whose guests have so many, of that size together.
// Each counts for a little more than its size, so that tiny ones are bounded too.
func CheckGuestRoom(files, size int64) error {
	const overhead = 64 << 10
	if size+files*overhead+wake.MaxFileSize > MaxGuestBytes {
		return ErrGuestFiles
	}
	return nil
}

// FileName returns a name that is safe in any folder, header, terminal or quoted command: it has no
// folder, no control or shell character, no leading dot or dash, and at most 200 bytes.
func FileName(given string) string {
	const maxName, maxExtension = 200, 20
	name := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == '\u200c', r == '\u200d': // some scripts and emoji need the joiners
			return r
		case !unicode.IsPrint(r), strings.ContainsRune("\"'`$;&|<>*?:", r):
			return '_'
		}
		return r
	}, words.Valid(given[strings.LastIndexAny(given, `/\`)+1:]))
	if name = strings.TrimRight(strings.TrimSpace(name), ". "); strings.HasPrefix(name, ".") || strings.HasPrefix(name, "-") {
		name = "_" + name
	}
	if len(name) > maxName {
		extension := words.Prefix(path.Ext(name), maxExtension)
		name = strings.TrimRight(words.Prefix(name, maxName-len(extension))+extension, ". ")
	}
	return cmp.Or(name, "file")
}
