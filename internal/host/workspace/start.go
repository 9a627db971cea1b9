package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/wake"
)

// A Spec describes the process that takes a conversation's turns.
type Spec struct {
	Argv         []string
	Conversation wake.Conversation // its Guest tells whether the process is a guest's
	Approve      bool              // the turn's [wake.Turn.Approve]
	Env          map[string]string // added to [Config.Env], and wins over it

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Pipes replaces Stdin and Stdout with the process's own Stdin and Stdout.
	Pipes bool

	// Files are written before the start, by name; see [Workspace.File]. In a
	// sandbox the agent cannot change them.
	Files map[string][]byte
	// ContextPaths are the folders, relative to HOME, in which the program keeps
	// its sessions. In a sandbox each is the folder of the same relative path in
	// [Workspace.ContextDir]. Without one they stay in HOME.
	ContextPaths []string
	// Memory lets the process write its conversation's [Workspace.MemoryDir].
	Memory bool

	serverFile string // the file that describes its MCP servers, or "" if it gets none
}

// Start starts the agent's program for a conversation. Its process tree ends
// when ctx does, so a process that stays warm needs a context that outlives the turn.
func (w *Workspace) Start(ctx context.Context, s Spec) (*process.Process, error) {
	w = w.For(s.Conversation)
	box := w.box(s.Argv)
	if err := w.addTurn(&box, s); err != nil {
		return nil, err
	}
	env := w.environment(s.Conversation.Name, s.Env)
	env[turndir.Env] = w.TurnDir(s.Conversation)
	return w.start(ctx, s, box, env, process.Command{
		Argv: s.Argv, Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr, Pipes: s.Pipes,
	})
}

// Exec implements [wake.Shell]. The command has no turn folder and no context.
func (w *Workspace) Exec(ctx context.Context, conversation string, argv []string, stdout, stderr io.Writer) (status int, err error) {
	return w.exec(ctx, Spec{Argv: argv, Conversation: wake.Conversation{Name: conversation}, Approve: true, Stdout: stdout, Stderr: stderr})
}

func (w *Workspace) exec(ctx context.Context, s Spec) (status int, err error) {
	c := process.Command{Argv: s.Argv, Stdout: s.Stdout, Stderr: s.Stderr}
	p, err := w.start(ctx, s, w.box(nil), w.environment(s.Conversation.Name, nil), c)
	if err == nil {
		err = p.Wait()
	}
	if exit, ok := errors.AsType[*process.ExitError](err); ok {
		return exit.Status, nil
	}
	return 0, err
}

// Interact runs a program of the agent's, such as its sign-in, for a person at
// a terminal. The program can use the terminal but does not control it, so it
// cannot type into the person's shell; on Ctrl-C the caller must end ctx.
func (w *Workspace) Interact(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) error {
	env := w.environment("main", nil)
	for _, name := range []string{"TERM", "COLORTERM", "NO_COLOR"} {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	p, err := w.start(ctx, Spec{Approve: true}, w.box(argv), env, process.Command{Argv: argv, Stdin: stdin, Stdout: stdout, Stderr: stderr})
	if err != nil {
		return err
	}
	return p.Wait()
}

// LookPath returns the file that the agent's PATH gives for a program.
func (w *Workspace) LookPath(name string) (string, error) {
	return process.LookPath(name, w.environment("", nil)["PATH"], w.Workdir())
}

// Check refuses a workdir or mount that would undo the sandbox, with one
// [*sandbox.MountError] for each, joined. It starts and changes nothing.
func (w *Workspace) Check() error {
	if !w.cfg.Sandbox {
		return nil
	}
	return w.box(nil).Check()
}

// box returns the sandbox that all the agent's processes have in common. It also
// shows the install of the program that argv names, if any.
func (w *Workspace) box(argv []string) sandbox.Box {
	// The parts of the state folder are listed too, since each may be a link to another disk.
	secrets := []sandbox.Secret{
		{Name: "the state folder", Path: w.cfg.StateDir},
		{Name: "the store", Path: statedir.Store(w.cfg.StateDir)},
		{Name: "the socket", Path: statedir.Socket(w.cfg.StateDir)},
		{Name: "the API's token", Path: statedir.Token(w.cfg.StateDir)},
		{Name: "the service's keys", Path: statedir.ServiceEnv(w.cfg.StateDir)},
		{Name: "the agents' folders", Path: statedir.Agents(w.cfg.StateDir)},
	}
	if w.cfg.ConfigFile != "" {
		secrets = slices.Insert(secrets, 0, sandbox.Secret{Name: "the config", Path: w.cfg.ConfigFile})
	}
	box := sandbox.Box{
		Secrets: secrets,
		Git:     w.git,
		Copies:  statedir.Copies(w.cfg.StateDir),
		Own: []sandbox.Mount{
			{Path: w.ownHome(), Write: true},
			{Path: w.ownWorkdir(), Write: true},
			{Path: w.binDir()},
		},
		Mounts:   append([]sandbox.Mount{{Path: w.Workdir(), Write: true}}, w.cfg.Mounts...),
		Programs: slices.Concat(w.cfg.Programs, argv[:min(1, len(argv))]),
	}
	box.Hostile = w.hostileFolders()
	w.showRepository(&box)
	if w.guest != nil {
		w.guest.restrict(&box)
	}
	if w.inTree() {
		w.showTree(&box)
	}
	w.showPrograms(&box)
	return box
}

// addTurn makes what only a turn's process gets, and adds it to box.
func (w *Workspace) addTurn(box *sandbox.Box, s Spec) error {
	w.removeOldTurns()
	contextDir := w.ContextDir(s.Conversation.ContextID)
	dirs := []string{w.TurnDir(s.Conversation), contextDir}
	if s.Memory {
		dirs = append(dirs, w.MemoryDir(s.Conversation.Name))
	}
	for _, dir := range dirs {
		if err := makeWritableDir(dir); err != nil {
			return err
		}
		box.Own = append(box.Own, sandbox.Mount{Path: dir, Write: true})
	}
	for name, data := range s.Files {
		if err := w.writeFile(name, data); err != nil {
			return err
		}
		box.Own = append(box.Own, sandbox.Mount{Path: w.File(name)})
	}
	if !w.cfg.Sandbox {
		return nil
	}
	for _, path := range s.ContextPaths {
		if err := errors.Join(makeDirBelow(contextDir, path), makeDirBelow(w.ownHome(), path)); err != nil {
			return err
		}
		box.Binds = append(box.Binds, sandbox.Bind{From: filepath.Join(contextDir, path), To: filepath.Join(w.Home(), path)})
	}
	return nil
}

// anchorMountPoints mounts each of [Config.MountPoints] on itself, so that a worker cannot swap it while a turn starts.
func (w *Workspace) anchorMountPoints(box *sandbox.Box) error {
	for _, path := range w.cfg.MountPoints {
		if err := makeDirBelow(w.ownHome(), path); err != nil {
			return err
		}
		box.Own = append(box.Own, sandbox.Mount{Path: filepath.Join(w.ownHome(), path), Write: true})
	}
	return nil
}

// start starts c, with the rights of the turn that s describes.
func (w *Workspace) start(ctx context.Context, s Spec, box sandbox.Box, env environment, c process.Command) (p *process.Process, err error) {
	if len(c.Argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	if err := w.prepare(); err != nil {
		return nil, err
	}
	if w.guest != nil && !s.Approve {
		if err := w.removePlantedSettings(); err != nil {
			return nil, fmt.Errorf("remove the settings that were left in a guest's folders: %w", err)
		}
	}
	if err := w.showReceived(&box, s.Conversation); err != nil {
		return nil, err
	}
	c.Dir = w.Workdir()
	w.NoteSignIn()
	c.Stdout, c.Stderr = w.signIn().Writer(c.Stdout), w.signIn().Writer(c.Stderr)
	defer func() {
		if err == nil && c.Pipes {
			p.Stdout = w.signIn().Reader(p.Stdout)
		}
	}()
	if w.cfg.Sandbox {
		if err := w.anchorMountPoints(&box); err != nil {
			return nil, err
		}
		if err := w.showRunHome(&box); err != nil {
			return nil, err
		}
		return w.startConnected(ctx, s, box, env, c)
	}
	if c.Env, err = env.list(); err != nil {
		return nil, err
	}
	if c.Path, err = process.LookPath(c.Argv[0], env["PATH"], c.Dir); err != nil {
		return nil, err
	}
	if s.serverFile != "" {
		return w.startWithServers(ctx, s.serverFile, env, c)
	}
	return process.Start(ctx, c)
}
