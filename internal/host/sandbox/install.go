package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/host/process"
)

// maxInterpreters is how deep Linux lets one #! line lead to another.
const maxInterpreters = 4

// knownInterpreters are the only ones that are shown for a script that the agent can edit.
// Otherwise the agent could write a #! line to choose what the next sandbox shows.
var knownInterpreters = []string{"node", "bun", "deno", "python", "python3", "ruby", "perl"}

// showProgram shows a program, what it was installed with, and its interpreter.
func (v *view) showProgram(name string, depth int) {
	file, err := process.LookPath(name, v.path, v.dir)
	if err != nil || depth > maxInterpreters {
		return // it fails, with the cause, when it is run
	}
	r := resolve(file)
	planted := r.linkIn(v.writable...) >= 0
	if !planted {
		for _, l := range r.links {
			v.showInstall(l.at)
		}
		v.showInstall(r.end)
		v.showSystem(file)
	}
	if !v.shows(r.end) {
		return
	}
	editable := planted || within(r.end, v.writable...)
	for _, name := range interpreters(r.end) {
		if !editable || slices.Contains(knownInterpreters, name) {
			v.showProgram(name, depth+1)
		}
	}
}

func (v *view) showInstall(file string) {
	for _, path := range installPaths(file) {
		if !holdsHome(resolve(path).end) {
			v.showSystem(path)
		}
	}
}

// installPaths returns what a package manager keeps together with a program's file.
func installPaths(file string) []string {
	if before, _, ok := strings.Cut(file, "/node_modules/"); ok {
		return []string{before + "/node_modules"} // the outermost: dependencies are hoisted
	}
	if prefix, _, ok := strings.Cut(file, "/Cellar/"); ok {
		return joinEach(prefix, "Cellar", "opt", "lib") // Homebrew
	}
	// A prefix, as nvm, conda and Python's environments make. Its other folders,
	// such as etc and share, can hold a user's data.
	bin := filepath.Dir(file)
	prefix := filepath.Dir(bin)
	_, err := os.Stat(filepath.Join(prefix, "lib"))
	if filepath.Base(bin) != "bin" || err != nil || holdsHome(strings.TrimSuffix(prefix, "/.local")) {
		return nil
	}
	return joinEach(prefix, "bin", "lib", "lib64", "libexec", "ssl/cacert.pem", "ssl/cert.pem", "ssl/openssl.cnf", "pyvenv.cfg")
}

func joinEach(folder string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths
}

// userHome returns the real path of the daemon's HOME, or "/" if it has none.
func userHome() string { return resolve(os.Getenv("HOME")).end }

// hasOwnHome reports whether the daemon's user can write its HOME. A system user's may be a system folder, such as /usr/sbin.
func hasOwnHome() bool { return userHome() != "/" && unix.Access(userHome(), unix.W_OK) == nil }

func holdsHome(folder string) bool { return within(userHome(), folder) }

// interpreters returns the program on a script's #! line and, if that is env,
// the one that env runs.
func interpreters(script string) []string {
	file, err := os.OpenFile(script, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.ReadAt(head, 0) // only n matters: a short file gives io.EOF, and a pipe gives no bytes
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if word[0] != '-' && !strings.Contains(word, "=") {
				return []string{words[0], word}
			}
		}
	}
	return words[:1]
}
