package sandbox

import (
	"errors"
	"fmt"
	"slices"
)

// A MountError is the refusal of a workdir or a mount.
type MountError struct {
	Path   string // as the box has it
	Reason string // with what to do about it
}

func (e *MountError) Error() string { return e.Path + " " + e.Reason }

// Check refuses each mount that would show a secret, or that the agent could
// point at one. It returns a [*MountError] for each, joined. It only reads
// links, and the paths need not exist.
func (b Box) Check() error {
	g := b.guard(linkCache{})
	var errs []error
	var seen []string
	for _, m := range slices.Concat(b.Mounts, b.Own) {
		if !slices.Contains(seen, m.Path) {
			seen = append(seen, m.Path)
			_, err := g.admit(m.Path, !slices.Contains(b.Mounts, m))
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Controls reports whether the program could change what is at a path, or where the path leads.
func (b Box) Controls(path string) bool { return b.Controlled()(path) }

// Controlled returns [Box.Controls] for many paths: it follows the box's own only once.
func (b Box) Controlled() func(path string) bool {
	writable := b.guard(linkCache{}).writable
	return func(path string) bool {
		r := resolve(path)
		return within(r.end, writable...) || r.linkIn(writable...) >= 0
	}
}

// Exposes reports whether a file at a path would be shown to the program, or be under its control.
func (b Box) Exposes(path string) bool {
	end := resolve(path).end
	shows := func(m Mount) bool { return within(end, resolve(m.Path).end) }
	inSystem := slices.ContainsFunc(systemPaths, func(path string) bool { return shows(Mount{Path: path}) })
	return b.Controls(path) || slices.ContainsFunc(slices.Concat(b.Own, b.Mounts), shows) ||
		inSystem && !b.guard(nil).hidden(end) && (!hasOwnHome() || !within(end, userHome()))
}

// A guard holds the resolved paths by which a mount is judged.
type guard struct {
	cache    linkCache
	secrets  []secretRoute
	own      []string // the agent's own writable folders
	writable []string // those, and the writable mounts
}

type secretRoute struct {
	Secret
	route
}

func (b Box) guard(cache linkCache) guard {
	g := guard{cache: cache, own: writableEnds(cache, b.Own)}
	g.writable = slices.Concat(g.own, writableEnds(cache, b.Mounts))
	if b.Operator != nil {
		operator := b.Operator.guard(cache)
		g.own, g.writable = append(g.own, operator.own...), append(g.writable, operator.writable...)
	}
	for _, path := range b.Hostile {
		g.writable = append(g.writable, cache.resolve(path).end)
	}
	for _, s := range b.Secrets {
		g.secrets = append(g.secrets, secretRoute{s, cache.resolve(s.Path)})
	}
	return g
}

func writableEnds(cache linkCache, mounts []Mount) (ends []string) {
	for _, m := range mounts {
		if m.Write {
			ends = append(ends, cache.resolve(m.Path).end)
		}
	}
	return ends
}

// hidden reports whether a real path is a secret, or lies in one.
func (g guard) hidden(path string) bool {
	return slices.ContainsFunc(g.secrets, func(s secretRoute) bool { return within(path, s.end) })
}

// admit returns the route of a path that may be shown. Only one that is the
// agent's own may lie in a secret folder.
func (g guard) admit(path string, own bool) (route, error) {
	r := g.cache.resolve(path)
	refuse := func(format string, args ...any) (route, error) {
		return route{}, &MountError{Path: path, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case r.loops():
		return refuse("leads through a loop of symbolic links")
	case within(r.end, "/proc"):
		return refuse("would show the machine's processes; the sandbox has a /proc of its own")
	}
	for _, s := range g.secrets {
		switch {
		case within(s.end, r.end) || s.linkIn(r.end) >= 0:
			return refuse("would show %s (%s) to the agent; use a folder that does not hold it, or move it", s.Name, s.Path)
		case within(r.end, s.end) && !own && !within(r.end, g.own...):
			return refuse("lies in %s (%s), where only the agent's own home and work may be shown; use a folder outside it", s.Name, s.Path)
		}
	}
	if i := r.linkIn(g.writable...); i >= 0 {
		return refuse("leads through the link %s, which the agent can change; name the real path, or remove the link", r.links[i].at)
	}
	return r, nil
}
