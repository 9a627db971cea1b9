package statedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An agent's folder is AGENTS/ID, and stays where it is when the agent is renamed: agent programs file
// their sessions under the path of the folder that they work in, and so do tools such as virtualenv.
// The new id is then a link to it, and a file in it names the agent that has it now.
const ownerFile = "agent"

// Agent returns an agent's folder, which need not exist. renamedFrom may be "".
func Agent(dir, id, renamedFrom string) string {
	if former, ok := formerFolder(dir, renamedFrom); ok {
		return former
	}
	_, folder := locate(dir, id)
	return folder
}

// HandedOver reports whether an entry of [Agents] has gone to an agent with another id, which has an entry of its own.
func HandedOver(dir, name string) bool {
	entry, _ := locate(dir, name)
	return filepath.Base(entry) != name
}

// locate returns an agent's entry in [Agents], and the folder that the entry is or links to.
// If a renamed agent still has the folder ID, the entry is ID+, and so on.
func locate(dir, id string) (entry, folder string) {
	for entry = filepath.Join(Agents(dir), id); ; entry += "+" { // no id has a "+"
		switch owner, _ := os.ReadFile(filepath.Join(entry, ownerFile)); string(owner) {
		case "":
			return entry, entry
		case id:
			if target, err := os.Readlink(entry); err == nil && filepath.Dir(target) == "." {
				return entry, filepath.Join(Agents(dir), target)
			}
			return entry, entry
		}
	}
}

func formerFolder(dir, id string) (folder string, exists bool) {
	if id == "" {
		return "", false
	}
	_, folder = locate(dir, id)
	_, err := os.Stat(folder)
	return folder, err == nil
}

// HandOver gives an agent the folder of its former id, if there is one. If the agent already has a folder,
// its conversations move over and the rest is set aside. It is safe to call again after a crash.
func HandOver(dir, id, renamedFrom string) error {
	former, ok := formerFolder(dir, renamedFrom)
	if !ok {
		return nil
	}
	if entry, own := locate(dir, id); !sameFolder(own, former) {
		if err := errors.Join(setAside(entry, former), os.Symlink(filepath.Base(former), entry)); err != nil {
			return err
		}
	}
	draft := filepath.Join(former, ownerFile+".new")
	if err := os.WriteFile(draft, []byte(id), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(former, ownerFile))
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// setAside frees an entry. The store still refers to its contexts, so they move to the folder that takes its place.
func setAside(entry, successor string) error {
	if _, err := os.Lstat(entry); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, kind := range []string{"contexts", "guests"} {
		from, to := filepath.Join(entry, kind), filepath.Join(successor, kind)
		contexts, _ := os.ReadDir(from) // it may have had none
		for _, c := range contexts {
			if err := errors.Join(os.MkdirAll(to, 0o700), os.Rename(filepath.Join(from, c.Name()), filepath.Join(to, c.Name()))); err != nil {
				return err
			}
		}
	}
	aside := entry + "~"
	for _, err := os.Lstat(aside); err == nil; _, err = os.Lstat(aside) {
		aside += "~"
	}
	return os.Rename(entry, aside)
}

// Owned returns all the entries of [Agents] that are an agent's: its folder, the links that
// renames have made to that, and the folders that they have set aside.
func Owned(dir, id string) (paths []string) {
	own, folder := locate(dir, id)
	names := []string{filepath.Base(own), filepath.Base(folder)}
	entries, _ := os.ReadDir(Agents(dir)) // there may be none
	for _, entry := range entries {
		if target, _ := os.Readlink(filepath.Join(Agents(dir), entry.Name())); target == filepath.Base(folder) {
			names = append(names, entry.Name())
		}
	}
	for _, entry := range entries {
		if slices.Contains(names, strings.TrimRight(entry.Name(), "~")) {
			paths = append(paths, filepath.Join(Agents(dir), entry.Name()))
		}
	}
	return paths
}
