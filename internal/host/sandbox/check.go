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
	c := b.checker(linkCache{})
	var errs []error
	var seen []string
	for _, m := range slices.Concat(b.Mounts, b.Own) {
		if !slices.Contains(seen, m.Path) {
			seen = append(seen, m.Path)
			_, err := c.admit(m.Path, !slices.Contains(b.Mounts, m))
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Controls reports whether the program could change what is at a path, or where the path leads.
func (b Box) Controls(path string) bool { return b.Controlled()(path) }

// Controlled returns a faster [Box.Controls] for many paths: it resolves the box's mounts only once.
func (b Box) Controlled() func(path string) bool {
	writable := b.checker(linkCache{}).writable
	return func(path string) bool {
		r := resolve(path)
		return within(r.end, writable...) || r.linkIn(writable...) >= 0
	}
}

// Exposes reports whether a file at a path would be shown to the program, or be under its control.
func (b Box) Exposes(path string) bool {
	end := resolve(path).end
	holdsFile := func(folder string) bool { return within(end, resolve(folder).end) }
	if b.Controls(path) || slices.ContainsFunc(slices.Concat(b.Own, b.Mounts), func(m Mount) bool { return holdsFile(m.Path) }) {
		return true
	}
	// The system is shown too, except for the secrets and the user's home.
	return slices.ContainsFunc(systemPaths, holdsFile) && !b.checker(nil).isSecret(end) && (!hasOwnHome() || !within(end, userHome()))
}

// A checker decides which mounts are safe. It holds a box's paths, resolved.
type checker struct {
	cache    linkCache
	secrets  []secretRoute
	own      []string // the agent's own writable folders
	writable []string // those, the writable mounts, and what other sandboxes can write
}

type secretRoute struct {
	Secret
	route
}

func (b Box) checker(cache linkCache) checker {
	c := checker{cache: cache, own: writableEnds(cache, b.Own)}
	c.writable = slices.Concat(c.own, writableEnds(cache, b.Mounts))
	if b.Operator != nil {
		operator := b.Operator.checker(cache)
		c.own, c.writable = append(c.own, operator.own...), append(c.writable, operator.writable...)
	}
	for _, path := range b.Hostile {
		c.writable = append(c.writable, cache.resolve(path).end)
	}
	for _, s := range b.Secrets {
		c.secrets = append(c.secrets, secretRoute{s, cache.resolve(s.Path)})
	}
	return c
}

func writableEnds(cache linkCache, mounts []Mount) (ends []string) {
	for _, m := range mounts {
		if m.Write {
			ends = append(ends, cache.resolve(m.Path).end)
		}
	}
	return ends
}

// isSecret reports whether a real path is a secret, or lies in one.
func (c checker) isSecret(path string) bool {
	return slices.ContainsFunc(c.secrets, func(s secretRoute) bool { return within(path, s.end) })
}

// admit returns a path's route, or a [*MountError] if it must not be shown.
// own marks one of the agent's own paths, which alone may lie in a secret folder.
func (c checker) admit(path string, own bool) (route, error) {
	r := c.cache.resolve(path)
	refuse := func(format string, args ...any) (route, error) {
		return route{}, &MountError{Path: path, Reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case r.loops():
		return refuse("leads through a loop of symbolic links")
	case within(r.end, "/proc"):
		return refuse("would show the machine's processes; the sandbox has a /proc of its own")
	}
	for _, s := range c.secrets {
		switch {
		case within(s.end, r.end) || s.linkIn(r.end) >= 0:
			return refuse("would show %s (%s) to the agent; use a folder that does not hold it, or move it", s.Name, s.Path)
		case within(r.end, s.end) && !own && !within(r.end, c.own...):
			return refuse("lies in %s (%s), where only the agent's own home and work may be shown; use a folder outside it", s.Name, s.Path)
		}
	}
	if i := r.linkIn(c.writable...); i >= 0 {
		return refuse("leads through the link %s, which the agent can change; name the real path, or remove the link", r.links[i].at)
	}
	return r, nil
}
