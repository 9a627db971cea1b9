package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	stampLayout = "20060102T150405Z"
	nameLayout  = "rouse-" + stampLayout + ".db"
)

// leftover matches what a process that was killed has left of a regular backup.
var leftover = regexp.MustCompile(`^rouse-\d{8}T\d{6}Z\.db\.\d+\.draft(-journal)?$`)

// A Series is the regular backups in a folder. It touches no file there that has another kind of name.
type Series struct {
	Dir   string
	Every time.Duration
	Keep  int
}

func (s Series) path(made time.Time) string {
	return filepath.Join(s.Dir, made.UTC().Format(nameLayout))
}

// times returns when each backup was made, oldest first. It leaves out
// those of a clock that was ahead, which would hold back all later ones.
func (s Series) times(now time.Time) (all []time.Time) {
	entries, _ := os.ReadDir(s.Dir) // the next backup gets the same error, and reports it
	for _, entry := range entries {
		if made, err := time.Parse(nameLayout, entry.Name()); err == nil && !made.After(now) {
			all = append(all, made)
		}
	}
	return all
}

// Next returns when the next backup is due.
func (s Series) Next(now time.Time) time.Time {
	times := s.times(now)
	if len(times) == 0 {
		return now
	}
	return times[len(times)-1].Add(s.Every)
}

// Add writes a backup, and only then deletes the oldest ones past Keep. It returns what [Source.Write] does, and the file.
func (s Series) Add(ctx context.Context, from Source, now time.Time) (file string, leftOut []string, err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", nil, err
	}
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if leftover.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(s.Dir, entry.Name())) // it only takes room
		}
	}
	if leftOut, err = from.Write(ctx, s.path(now)); err != nil {
		return "", nil, err
	}
	times := s.times(now)
	for _, made := range times[:max(len(times)-s.Keep, 0)] {
		if failed := os.Remove(s.path(made)); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return s.path(now), leftOut, err
}

// Pin takes the newest backup out of the series, so that no later one displaces it. It returns its new path, or "" if there is none.
func (s Series) Pin(now time.Time) (string, error) {
	times := s.times(now)
	if len(times) == 0 {
		return "", nil
	}
	newest := s.path(times[len(times)-1])
	pinned := strings.TrimSuffix(newest, ".db") + "-kept.db"
	return pinned, os.Rename(newest, pinned)
}
