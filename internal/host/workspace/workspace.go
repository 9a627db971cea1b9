// Package workspace is where one agent runs: its folders, its environment and
// its sandbox.
//
// The folders lie in the state folder, and are made on first use:
//
//	bin/rouse                 the running binary, for every agent's PATH
//	agents/ID/home            HOME
//	agents/ID/work            the default workdir
//	agents/ID/turns/TAG/NAME  a context's ROUSE_TURN_DIR; each start of the daemon has a new TAG
//	agents/ID/contexts/NAME   what the agent's program keeps of one context
//	agents/ID/memory/NAME     the program's memory of one of the operator's conversations, which outlasts its contexts
//	agents/ID/guests/NAME     the home, the work folder and the received files of a guest's context
//	agents/ID/received/NAME   the files that the operator has sent in a conversation
//	agents/ID/trees/NAME      a run's working tree
//	agents/ID/runs/NAME       HOME for a run that has a working tree, except for the folders that it shares with the agent
//	agents/ID/workdirs/NAME   a link to a folder that a job has worked in
//	agents/ID/files/NAME      a file that the agent may only read
//
// A path is the same inside the sandbox and outside it.
package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rouse/rouse/internal/host/mcpserver"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/signin"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/wake"
)

// Config describes a workspace.
type Config struct {
	Agent    string
	StateDir string
	Workdir  string // default: the agent's own folder in StateDir
	Env      map[string]string
	TimeZone string
	Runner   string // the runner's name, which tells where its sign-in and settings lie

	RenamedFrom string // the agent's former id, whose folder it takes over
	// Visitor is set in a process other than the daemon. It then leaves the turn folders alone, since the daemon may be using them.
	Visitor bool

	// Private names the variables of Env that a guest gets only if its entry in Shares has Read.
	Private []string
	Shares  map[string]Share // by the name of a guest's conversation

	Servers []mcpserver.Server // the operator's; see [Workspace.AddServers]

	Sandbox    bool
	Mounts     []sandbox.Mount
	Programs   []string // the agent's programs, whose installs the sandbox shows
	ConfigFile string   // which the sandbox never shows
	// MountPoints are the folders in HOME on which a turn may mount: its
	// [Spec.ContextPaths]. No process of the agent can move them.
	MountPoints []string

	// These apply only in a sandbox.
	Network reach.Network
	Keys    map[string][]reach.Pattern // the variables of Env that hold a placeholder, and the hosts that get their value
	APIPort func() uint16              // where rouse's API listens now, if anywhere
}

// A Workspace starts one agent's processes. It is safe for concurrent use.
type Workspace struct {
	cfg   Config
	dir   string // the agent's own folder in the state folder
	guest *guest // nil unless this is a guest's workspace; see [Workspace.For]
	job   *job   // nil unless it has a job's workdir or a working tree

	protected *atomic.Pointer[[]string] // see [Workspace.Protect]
	git       *sandbox.GitWatch

	// These are made on first use, since most agents are idle.
	network func() *network
	signIn  func() *signin.Watch // of the agent's own home
}

var (
	_ wake.Shell      = (*Workspace)(nil)
	_ wake.GuestShell = (*Workspace)(nil)
)

// New returns a workspace. It makes no folder.
func New(cfg Config) (*Workspace, error) {
	if !isFileName(cfg.Agent) {
		return nil, fmt.Errorf("the agent id %q cannot name a folder", cfg.Agent)
	}
	if cfg.StateDir == "" {
		return nil, errors.New("a workspace needs a state folder")
	}
	w := &Workspace{cfg: cfg, git: new(sandbox.GitWatch), protected: new(atomic.Pointer[[]string])}
	if err := w.cfg.makeAbsolute(); err != nil {
		return nil, err
	}
	w.dir = statedir.Agent(w.cfg.StateDir, cfg.Agent, cfg.RenamedFrom)
	if cfg.Workdir == "" {
		w.cfg.Workdir = w.ownWorkdir()
	}
	w.network = sync.OnceValue(func() *network { return newNetwork(w.cfg.Env, w.cfg.APIPort) })
	w.signIn = sync.OnceValue(func() *signin.Watch { return w.signInHome().Watch() })
	return w, nil
}

func (c *Config) makeAbsolute() (err error) {
	c.Mounts = slices.Clone(c.Mounts)
	paths := []*string{&c.StateDir, &c.Workdir, &c.ConfigFile}
	for i := range c.Mounts {
		paths = append(paths, &c.Mounts[i].Path)
	}
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}

// Sandboxed reports whether the agent's processes run in a sandbox.
func (w *Workspace) Sandboxed() bool { return w.cfg.Sandbox }

// HasEnv reports whether [Config.Env] gives a variable a value.
func (w *Workspace) HasEnv(name string) bool { return w.cfg.Env[name] != "" }

// Workdir returns the folder in which the agent's processes start.
func (w *Workspace) Workdir() string { return w.cfg.Workdir }

// Home returns the agent's HOME: its own, unless [Config.Env] sets another.
func (w *Workspace) Home() string {
	if home := w.cfg.Env["HOME"]; home != "" {
		return home
	}
	return w.ownHome()
}

// TurnDir returns the path of a context's ROUSE_TURN_DIR. A fresh job has its own, since it may run beside its conversation.
func (w *Workspace) TurnDir(c wake.Conversation) string {
	return filepath.Join(w.dir, "turns", daemonTag, folderName(c.ContextID))
}

// daemonTag keeps this daemon's turn folders apart from the previous daemon's. After a kill -9, the old
// agents live on for a second, and their tool calls must not be taken for those of the retried turn.
var daemonTag = strings.ToLower(rand.Text()[:10])

// removeOldTurns removes the turn folders of earlier daemons, as far as it can.
func (w *Workspace) removeOldTurns() {
	if w.cfg.Visitor {
		return
	}
	tags, _ := os.ReadDir(filepath.Join(w.dir, "turns"))
	for _, tag := range tags {
		if tag.Name() != daemonTag {
			_ = removeAll(filepath.Join(w.dir, "turns", tag.Name())) // the next start tries again
		}
	}
}

// ContextDir returns the path of the folder that holds a context. The agent can
// write there, so what it holds is hostile.
func (w *Workspace) ContextDir(contextID string) string {
	return filepath.Join(w.dir, "contexts", folderName(contextID))
}

// MemoryDir returns the path of the folder that [Spec.Memory] gives a conversation's processes.
func (w *Workspace) MemoryDir(conversation string) string {
	return filepath.Join(w.dir, "memory", folderName(conversation))
}

// File returns the path at which the agent finds one of [Spec.Files].
func (w *Workspace) File(name string) string { return filepath.Join(w.dir, "files", name) }

// Forget removes the folders of a conversation's context, if it has any.
func (w *Workspace) Forget(c wake.Conversation) error {
	errs := []error{w.forgetTree(c)}
	for _, dir := range []string{w.ContextDir(c.ContextID), w.guestDir(c), w.runHome(c), w.TurnDir(c), w.FileDir(c)} {
		errs = append(errs, removeAll(dir))
	}
	return errors.Join(errs...)
}

func (w *Workspace) guestDir(c wake.Conversation) string {
	return filepath.Join(w.dir, "guests", folderName(c.ContextID))
}

// ownDir returns the folder that holds this workspace's home and work folder: the guest's, or else the agent's.
func (w *Workspace) ownDir() string {
	if w.guest != nil {
		return w.guest.dir
	}
	return w.dir
}

func (w *Workspace) ownHome() string    { return filepath.Join(w.ownDir(), "home") }
func (w *Workspace) ownWorkdir() string { return filepath.Join(w.ownDir(), "work") }
func (w *Workspace) binDir() string     { return statedir.Bin(w.cfg.StateDir) }
func (w *Workspace) rousePath() string  { return filepath.Join(w.binDir(), "rouse") }

func isFileName(name string) bool {
	return filepath.IsLocal(name) && name != "." && !strings.ContainsAny(name, "/\x00")
}

// folderName gives each name a folder of its own, also on a file system that
// ignores case. A plain name is kept; any other gets a dot and its hash.
func folderName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	plain = plain[:min(len(plain), 48)]
	if plain == name && name != "" {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s.%x", plain, sum[:16])
}
