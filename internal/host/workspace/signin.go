package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/internal/host/home"
	"github.com/rouse/rouse/internal/host/proxy"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/signin"
)

// NoteSignIn adds the tokens that are now in the agent's home to [signin.Tokens].
// That also happens at each start, and whenever a process writes output.
func (w *Workspace) NoteSignIn() {
	// An agent that has never run has no home, unless a variable gives it one elsewhere.
	if fileExists(w.dir) || slices.ContainsFunc(slices.Collect(maps.Keys(w.cfg.Env)), home.IsVariable) {
		w.signIn().Look()
	}
}

// SignedIn reports whether the agent's program seems to have a sign-in.
func (w *Workspace) SignedIn() bool { return w.signInHome().SignedIn() }

func (w *Workspace) signInHome() signin.Home {
	return signin.Home{Home: w.homeFiles(), Program: w.cfg.Runner}
}

// homeFiles returns where the agent's program keeps its settings and sign-ins.
func (w *Workspace) homeFiles() home.Home {
	h := home.Home{Dir: w.Home(), Env: w.cfg.Env, Workdir: w.Workdir(), Links: w.homeLinks()}
	if !w.cfg.Sandbox {
		return h
	}
	box := w.box(nil)
	for _, m := range slices.Concat(box.Own, box.Mounts) {
		if m.Write {
			h.Writable = append(h.Writable, m.Path)
		}
	}
	return h
}

// loan returns what a guest gets of the agent's sign-ins.
func (g *guest) loan() signin.Loan { return g.agent.signInHome().Lend() }

// lentKeys returns the keys behind the placeholders in a guest's sign-in files.
func (w *Workspace) lentKeys() []proxy.Key {
	if w.guest == nil {
		return nil
	}
	return w.guest.loan().Keys
}

// signInSecrets returns the agent's sign-in files, which a shared folder might hold.
func (g *guest) signInSecrets() (secrets []sandbox.Secret) {
	for _, name := range g.agent.signInHome().Files() {
		if path := g.agent.homeFiles().Path(name); fileExists(path) {
			secrets = append(secrets, sandbox.Secret{Name: "the sign-in that guests may not read", Path: path})
		}
	}
	return secrets
}

// lendSignIn puts the sign-in files in a guest's home. In a sandbox they hold placeholders. Without one
// there is no proxy to replace those, so the files are links to the agent's own, and a refresh is saved there.
func (w *Workspace) lendSignIn() error {
	loan := w.guest.loan()
	for name, data := range loan.Files {
		var err error
		switch own := w.guest.agent.homeFiles().Path(name); {
		case w.cfg.Sandbox:
			err = replaceBelow(w.ownHome(), name, data)
		case signin.HoldsMore(name): // a link would share the rest too, so the guest gets a copy of the keys alone
			for _, k := range loan.Keys {
				data = bytes.ReplaceAll(data, []byte(k.Placeholder), []byte(k.Value()))
			}
			err = replaceBelow(w.ownHome(), name, data)
		case fileExists(own):
			err = errors.Join(makeDirBelow(w.ownHome(), filepath.Dir(name)),
				replaceWith(filepath.Join(w.ownHome(), name), func(temp string) error { return os.Symlink(own, temp) }))
		}
		if err != nil {
			return fmt.Errorf("put the sign-in in a guest's home: %w", err)
		}
	}
	return nil
}
