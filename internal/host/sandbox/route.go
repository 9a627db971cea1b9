package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is the most that Linux follows for one path.
const maxLinks = 40

// A route is where a path leads, and the symbolic links on the way.
type route struct {
	end   string
	links []link
}

type link struct{ at, target string }

// resolve follows an absolute path as the kernel would. A part that does not
// exist is taken as it is written.
func resolve(path string) route { return linkCache(nil).resolve(path) }

// A linkCache has the target of each path that was looked at, or "" if that is no link.
// With it, the folders that several paths have in common are looked at once. A nil one keeps nothing.
type linkCache map[string]string

func (c linkCache) target(path string) string {
	target, known := c[path]
	if !known {
		target, _ = os.Readlink(path)
		if c != nil {
			c[path] = target
		}
	}
	return target
}

func (c linkCache) resolve(path string) route {
	r := route{end: "/"}
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(r.end, rest[0])
		rest = rest[1:]
		target := c.target(next)
		if target == "" || r.loops() {
			r.end = next
			continue
		}
		r.links = append(r.links, link{at: next, target: target})
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			r.end = "/"
		}
	}
	return r
}

func (r route) loops() bool { return len(r.links) > maxLinks }

// paths returns the path of each link on the way, and then the end.
func (r route) paths() (paths []string) {
	for _, l := range r.links {
		paths = append(paths, l.at)
	}
	return append(paths, r.end)
}

// linkIn returns the index of the first link on the way that lies in one of the folders, or -1.
func (r route) linkIn(folders ...string) int {
	return slices.IndexFunc(r.links, func(l link) bool { return within(l.at, folders...) })
}

// within reports whether a clean path is one of the folders, or lies below one.
func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, ok := strings.CutPrefix(path, folder)
		return ok && (rest == "" || rest[0] == '/' || folder == "/")
	})
}
