package setup

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/refusal"
)

// A place is where a config is to be written.
type place struct {
	file  string
	usual bool // it is in the user's config folder, where rouse finds it from anywhere
}

// destination returns the place for the file that was named, or for the usual one.
// It fails if that file exists, or if rouse would find another config before the usual one.
func destination(named string, catalog config.Catalog) (place, error) {
	folder, noHome := os.UserConfigDir()
	usual := filepath.Join(folder, "rouse", "rouse.yaml")
	if named = cmp.Or(named, os.Getenv("ROUSE_CONFIG")); named == "" {
		if found, err := config.Find("", catalog); err == nil {
			return place{}, errExists(found)
		}
		if noHome != nil {
			return place{}, fmt.Errorf("there is no usual place for a config, since %w; name a file with -c FILE", noHome)
		}
	}
	file, err := config.Absolute(cmp.Or(named, usual))
	if err != nil {
		return place{}, err
	}
	switch info, err := os.Lstat(file); {
	case err != nil:
		return place{file, noHome == nil && file == usual}, nil
	case info.IsDir():
		return place{}, fmt.Errorf("%s is a folder; name a file, such as %s", file, filepath.Join(file, "rouse.yaml"))
	}
	return place{}, errExists(file)
}

func errExists(file string) error {
	return refusal.Conflict.Errorf("%s already exists, and was left as it is; edit it, or write another with `rouse init -c FILE`", file)
}

// stateDir gives a config outside the usual place its own state folder. In the
// default one it would replace the schedules of the usual config.
func (p place) stateDir() string {
	if p.usual {
		return ""
	}
	name := filepath.Base(p.file)
	return "./" + strings.TrimSuffix(name, filepath.Ext(name)) + "-state"
}

// command returns the start of a command that uses the file: "rouse", with -c if it would not find the file from here.
func (p place) command(catalog config.Catalog) string {
	if found, err := config.Find("", catalog); err == nil && found == p.file {
		return "rouse"
	}
	return "rouse -c " + display.Word(p.file)
}

// create writes the file, and removes it again if it is not a valid config.
func (p place) create(text []byte, catalog config.Catalog) (*config.Config, error) {
	if err := os.MkdirAll(filepath.Dir(p.file), 0o700); err != nil {
		return nil, fmt.Errorf("make the config's folder: %w", err)
	}
	file, err := os.OpenFile(p.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil, errExists(p.file)
	} else if err != nil {
		return nil, fmt.Errorf("write the config: %w", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("write the config: %w", err), os.Remove(p.file))
	}
	cfg, err := config.LoadWithoutSecrets(p.file, catalog)
	if err != nil {
		faults := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(p.file)+`:\d+: `).ReplaceAllString(err.Error(), "  ")
		return nil, errors.Join(errors.New("these answers make no valid config, so nothing was written:\n"+faults), os.Remove(p.file))
	}
	return cfg, nil
}
