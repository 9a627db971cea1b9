package sandbox

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// A gitConfig has the values of each key.
type gitConfig map[string][]string

// filesRead is the key under which a gitConfig lists the files that it came from. No key of git's is empty.
const filesRead = ""

// guardConfig guards a config file and all that it may include, and adds their settings to all.
func (g *gitGuard) guardConfig(file string, all gitConfig) {
	g.lock(file, emptyFile)
	end := resolve(file).end
	if g.firstVisit(end) {
		g.configs[end] = readGitConfig(end)
	}
	if slices.Contains(all[filesRead], end) {
		return
	}
	all[filesRead] = append(all[filesRead], end)
	for key, values := range g.configs[end] {
		all[key] = append(all[key], values...)
		for _, value := range values {
			if includeKey.MatchString(key) {
				g.guardConfig(gitPath(filepath.Dir(file), value), all)
			}
		}
	}
}

var (
	includeKey = regexp.MustCompile(`^include(if\..*)?\.path$`)
	// guardedKey matches a part of each key that the guard looks at. A config without a match is not worth running git for.
	guardedKey = regexp.MustCompile(`(?i)path|fsmonitor|worktree|refstorage`)
)

func usersGitConfigs() []string {
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), userHome()+"/.config")
	return slices.DeleteFunc([]string{"/etc/gitconfig", userHome() + "/.gitconfig", xdg + "/git/config"}, func(file string) bool { return !exists(file) })
}

// readGitConfig returns a file's settings, or nil if it has none that the guard looks at.
func readGitConfig(file string) gitConfig {
	if text := readGitFile(file); guardedKey.MatchString(text) {
		return parseGitConfig(text)
	}
	return nil
}

// parseGitConfig has git parse a text, outside any repository. A failure is ignored:
// if git is missing or refuses the text, the owner's git runs no command from it either.
func parseGitConfig(text string) gitConfig {
	config := gitConfig{}
	git := exec.Command("git", "config", "--file", "-", "--list", "--null", "--no-includes")
	git.Dir, git.Env, git.Stdin = "/", []string{"GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(text)
	list, _ := git.Output()
	for entry := range strings.SplitSeq(string(list), "\x00") {
		if key, value, _ := strings.Cut(entry, "\n"); key != "" {
			config[key] = append(config[key], value)
		}
	}
	return config
}

// readGitFile returns the text of a file, or "". It opens no device and waits on no pipe.
func readGitFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, maxGitFile))
	return strings.TrimRight(string(text), "\r\n") // as git does
}
