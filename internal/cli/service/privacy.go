package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config"
)

// protectedFolders are those in the home for which macOS asks the user. A terminal
// has usually been allowed, but a launch agent is denied.
var protectedFolders = []string{"Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"}

// PrivacyWarning names the paths of a config that macOS would not let a service open. It is "" if there are none.
func PrivacyWarning(manager string, cfg *config.Config) string {
	home, err := os.UserHomeDir()
	if err != nil || !strings.EqualFold(strings.TrimSpace(manager), "launchd") {
		return ""
	}
	paths := []string{cfg.File, cfg.StateDir}
	for _, agent := range cfg.Agents {
		paths = append(paths, agent.Launch.Workdir)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(protectedFolders, func(name string) bool { return isInside(path, filepath.Join(home, name)) })
	})
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("macOS denies a launch agent these, though a terminal may open them: %s\n"+
		"Move them out of Documents, Desktop, Downloads and cloud folders, for instance to ~/rouse.",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(paths))), ", "))
}

// isInside compares files and not names, since a path may lead through a link or differ in case.
func isInside(path, folder string) bool {
	want, err := os.Stat(folder)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		path = followLinks(path)
		if info, err := os.Stat(path); err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}
