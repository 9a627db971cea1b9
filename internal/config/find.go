package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/host/statedir"
)

const fileName = "rouse.yaml"

// ErrNotFound is wrapped by the error of [Find] when no file was named and there
// is none in the usual places.
var ErrNotFound = errors.New("no config file")

// Find returns the absolute path of the config file: flag, else $ROUSE_CONFIG,
// else rouse.yaml here or in the user's config directory. The one here is passed
// over if a sandboxed agent could have written it, since a config runs commands.
func Find(flag string, catalog Catalog) (string, error) {
	if flag != "" {
		return findNamed(flag, "-c")
	}
	if path := os.Getenv("ROUSE_CONFIG"); path != "" {
		return findNamed(path, "$ROUSE_CONFIG")
	}
	here, err := filepath.Abs(fileName)
	if err != nil {
		return "", fmt.Errorf("look for %s: %w", fileName, err)
	}
	places := []string{here}
	if dir, err := os.UserConfigDir(); err == nil {
		places = append(places, filepath.Join(dir, "rouse", fileName))
	}
	if exists(here) {
		planted, err := mayBePlanted(here, places[len(places)-1], catalog)
		if err != nil {
			return "", err
		}
		if planted {
			if places = places[1:]; len(places) == 0 || !exists(places[0]) {
				return "", fmt.Errorf("an agent may have written %s, so it is passed over; name your config with -c FILE or $ROUSE_CONFIG", here)
			}
		}
	}
	var misnamed string
	for _, path := range places {
		if exists(path) {
			return path, nil
		}
		if yml := strings.TrimSuffix(path, ".yaml") + ".yml"; misnamed == "" && exists(yml) {
			misnamed = fmt.Sprintf("rename %s to %s", yml, fileName)
		}
	}
	return "", fmt.Errorf("%w at %s; %s, or name one with -c FILE or $ROUSE_CONFIG",
		ErrNotFound, strings.Join(places, " or "), cmp.Or(misnamed, "write one with `rouse init`"))
}

// mayBePlanted reports whether a file lies among the agents' folders of any
// daemon, or where the usual config lets a sandboxed agent write.
func mayBePlanted(path, usual string, catalog Catalog) (bool, error) {
	if statedir.AmongAgents(filepath.Dir(path)) {
		return true, nil
	}
	if path == usual || !exists(usual) {
		return false, nil
	}
	cfg, err := LoadWithoutSecrets(usual, catalog)
	if err != nil {
		return false, fmt.Errorf("an agent may have written %s, and the faults of your usual config leave that open; "+
			"mend them, or name the file with -c or $ROUSE_CONFIG\n%w", path, err)
	}
	return slices.ContainsFunc(cfg.Agents, func(a Agent) bool { return a.Launch.Sandbox && cfg.widestSandbox(a).Controls(path) }), nil
}

// findNamed never falls back on another file, which would be another daemon's.
func findNamed(path, by string) (string, error) {
	path, err := Absolute(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", by, err)
	}
	if !exists(path) {
		return "", fmt.Errorf("%s names %s, which does not exist; correct it, or write the file with `rouse init`", by, path)
	}
	return path, nil
}

// exists is true too of a file that cannot be examined, so that reading it says why.
func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Absolute returns the path that [Find] takes a file's name to mean.
func Absolute(name string) (string, error) { return file.Absolute(name, "") }
