package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/process"
)

// systemPaths are shown read-only where they exist. Those in /etc are listed
// since they can be links to elsewhere, and DNS and TLS need them.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store", "/run/current-system",
	"/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem",
}

type kind int

const (
	system      kind = iota + 1 // a path of the machine's, read-only
	copied                      // a copy of a system folder, without its private files
	readOnly                    // a mount
	writable                    // a mount or a bind
	symlink                     // a link, whose target is from
	scratch                     // a private, writable folder
	emptyFolder                 // a read-only folder that masks the real one
	processes
	devices
)

// A layer decides what is at a path and below it, unless a deeper layer does.
type layer struct {
	kind     kind
	at, from string // the paths in the sandbox and on the host
}

// A view is the file system of one sandbox. Everything is mounted at its real
// path, and the links that lead there are made again.
type view struct {
	checker
	layers    []layer
	links     []link
	path, dir string // where programs are looked up
}

func (b Box) view(c process.Command) (*view, error) {
	v := &view{checker: b.checker(nil), path: getenv(c.Env, "PATH"), dir: c.Dir}
	v.layers = []layer{{kind: processes, at: "/proc"}, {kind: devices, at: "/dev"}, {kind: scratch, at: "/tmp"}}
	for _, path := range systemPaths {
		v.showSystem(path)
	}
	if home := userHome(); v.shows(home) && hasOwnHome() {
		v.layers = append(v.layers, layer{kind: emptyFolder, at: home}) // such as /usr/home/NAME
	}
	v.hideWritable()
	if err := v.showMounts(b); err != nil {
		return nil, err
	}
	for _, name := range b.Programs {
		v.showProgram(name, 0)
	}
	for _, folder := range settingsFolders {
		if err := v.showSettings(folder, b.Copies); err != nil {
			return nil, err
		}
	}
	for _, s := range v.secrets {
		if err := v.mask(s.end); err != nil {
			return nil, err
		}
	}
	if home := resolve(getenv(c.Env, "HOME")); home.end != "/" && !v.shows(home.end) && v.layerAt(home.end).kind != writable {
		v.add(home, layer{kind: scratch, at: home.end})
	}
	return v, nil
}

func getenv(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (v *view) add(r route, l layer) {
	v.links = append(v.links, r.links...)
	v.layers = append(v.layers, l)
}

// showSystem shows a system path or a part of an install, read-only. Nobody asked for it, so it is
// skipped without an error if it is missing or secret, or if the agent can change it or a link to it.
func (v *view) showSystem(path string) {
	r := resolve(path)
	if _, err := os.Lstat(r.end); err != nil || r.linkIn(v.writable...) >= 0 {
		return
	}
	v.links = append(v.links, r.links...)
	if !v.isSecret(r.end) && !v.shows(r.end) && !within(r.end, v.writable...) {
		v.layers = append(v.layers, layer{kind: system, at: r.end})
	}
}

// hideWritable masks the writable folders that lie in the system, such as a workdir
// in /usr/src. Only those that this box mounts are shown again, so a guest does not see the operator's.
func (v *view) hideWritable() {
	for _, path := range v.writable {
		if info, err := os.Stat(path); err == nil && info.IsDir() && v.layerAt(path).kind == system {
			v.layers = append(v.layers, layer{kind: emptyFolder, at: path})
		}
	}
}

func (v *view) showMounts(b Box) error {
	for i, m := range slices.Concat(b.Own, b.Mounts) {
		r, err := v.admit(m.Path, i < len(b.Own))
		if err != nil {
			return err
		}
		l := layer{kind: readOnly, at: r.end, from: r.end}
		if m.Write {
			l.kind = writable
		}
		v.add(r, l)
	}
	for _, path := range b.Borrowed {
		r, err := v.admit(path, true) // the repository may be the agent's own work folder
		if err != nil {
			return err
		}
		v.add(r, layer{kind: readOnly, at: r.end, from: r.end})
	}
	for _, bind := range b.Binds {
		from, err := v.admit(bind.From, true)
		if err != nil {
			return err
		}
		to, err := v.admit(bind.To, true)
		if err != nil {
			return err
		}
		v.add(to, layer{kind: writable, at: to.end, from: from.end})
	}
	return nil
}

// mask hides a secret that the system or an install would show. A mount over a
// file is lost when an editor replaces the file. So the file's folder is masked
// instead, and all its entries but the secret and its backups are shown again.
func (v *view) mask(secret string) error {
	if v.layerAt(secret).kind != system {
		return nil
	}
	if info, err := os.Stat(secret); err == nil && info.IsDir() {
		v.layers = append(v.layers, layer{kind: emptyFolder, at: secret})
		return nil
	}
	folder := filepath.Dir(secret)
	entries, err := os.ReadDir(folder)
	if os.IsNotExist(err) {
		return v.mask(folder)
	} else if err != nil {
		return err
	}
	v.layers = append(v.layers, layer{kind: emptyFolder, at: folder})
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		target, err := os.Readlink(path)
		switch {
		case v.isSecret(path) || !entry.IsDir() && v.namedAfterSecret(path): // stays hidden
		case err == nil:
			v.links = append(v.links, link{at: path, target: target})
		case v.layerAt(path).at != path:
			v.layers = append(v.layers, layer{kind: system, at: path})
		}
	}
	return nil
}

// namedAfterSecret is true of rouse.yaml~, .rouse.yaml.swp and rouse.env beside rouse.yaml.
func (v *view) namedAfterSecret(path string) bool {
	stem := func(name string) string {
		name, _, _ = strings.Cut(strings.Trim(name, ".#~"), ".")
		return name
	}
	folder, name := filepath.Split(path)
	return slices.ContainsFunc(v.secrets, func(s secretRoute) bool {
		itsFolder, itsName := filepath.Split(s.end)
		return itsFolder == folder && stem(itsName) == stem(name)
	})
}

// layerAt returns the layer that decides what is at a path: the deepest that covers it, and of equals the last added.
func (v *view) layerAt(path string) (top layer) {
	for _, l := range v.layers {
		if len(l.at) >= len(top.at) && within(path, l.at) {
			top = l
		}
	}
	return top
}

// shows reports whether a real path is the same file in the sandbox.
func (v *view) shows(path string) bool {
	l := v.layerAt(path)
	return l.kind == system || l.kind == copied || l.from != "" && l.from == l.at
}

// reaches reports whether a route can be followed in the sandbox.
func (v *view) reaches(r route) bool {
	return v.shows(r.end) && !slices.ContainsFunc(r.links, func(l link) bool {
		return !v.shows(l.at) && !slices.Contains(v.links, l)
	})
}

// outermostFirst returns the last layer at each path, and the links that no layer
// shows, in the order in which bwrap must make them.
func (v *view) outermostFirst() []layer {
	byPath := map[string]layer{}
	for _, l := range v.links {
		if !v.shows(l.at) {
			byPath[l.at] = layer{kind: symlink, at: l.at, from: l.target}
		}
	}
	for _, l := range v.layers {
		byPath[l.at] = l
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b layer) int { return cmp.Compare(a.at, b.at) })
}
