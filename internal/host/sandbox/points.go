package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A mount point inside another mount is a file or folder of the host's. If a
// program swaps it, or a folder above it, for a link while a sandbox starts,
// bubblewrap before 0.12 follows the link out of the sandbox (CVE-2026-87766).
//
// Linux lets no process move or remove what is a mount point in its own sandbox.
// So each such folder is anchored: mounted on itself, in every sandbox that could write it.

// anchorParents anchors each writable folder that leads to a mount.
func (v *view) anchorParents() {
	for _, l := range slices.Clone(v.layers) {
		v.anchor(filepath.Dir(l.at))
	}
}

// anchor mounts a path on itself, and each folder above it, up to the writable mount that they lie in.
func (v *view) anchor(path string) {
	top := v.layerAt(path)
	for ; top.kind == writable && path != top.at; path = filepath.Dir(path) {
		v.layers = append(v.layers, layer{kind: writable, at: path, from: top.hostPath(path)})
	}
}

// hostPath returns where a path in this layer lies on the host.
func (l layer) hostPath(path string) string {
	return filepath.Join(l.from, strings.TrimPrefix(path, l.at))
}

// innerMountPoints returns the host's path of each mount point inside another mount, and of the folders between the two.
func (v *view) innerMountPoints() (points []string) {
	for _, l := range v.layers {
		parent := v.layerAt(filepath.Dir(l.at))
		for path := l.at; (parent.kind == readOnly || parent.kind == writable) && path != parent.at; path = filepath.Dir(path) {
			points = append(points, parent.hostPath(path))
		}
	}
	slices.Sort(points)
	return slices.Compact(points)
}

// swappable returns the paths in this sandbox through which its program could replace point, a path of the host's.
func (v *view) swappable(point string) (paths []string) {
	for _, l := range v.layers {
		if l.kind != writable || point == l.from || !within(point, l.from) {
			continue
		}
		if path := filepath.Join(l.at, strings.TrimPrefix(point, l.from)); v.layerAt(path) == l {
			paths = append(paths, path)
		}
	}
	return paths
}

// running has the view of each sandbox that this process runs, and the mount points that it asked for.
var running = struct {
	sync.Mutex
	points map[*view][]string
}{points: map[*view][]string{}}

// register counts the sandbox as running until [view.unregister]. It anchors its own mount points and
// those of the running sandboxes. Those cannot anchor its points in return, so if one of them could
// swap a point, and bubblewrap follows links, register fails.
func (v *view) register(followsLinks bool) error {
	v.anchorParents()
	own := v.innerMountPoints()
	running.Lock()
	defer running.Unlock()
	for _, points := range running.points {
		v.anchorExisting(points)
	}
	for _, point := range v.innerMountPoints() {
		for other := range running.points {
			if followsLinks && len(other.swappable(point)) > 0 {
				return fmt.Errorf("a running process of an agent could swap the mount point %s for a link, "+
					"which this bubblewrap would follow; wait until it has ended, or install bubblewrap 0.12", point)
			}
		}
		if len(resolve(point).links) > 0 {
			return fmt.Errorf("%s changed while the sandbox was starting", point)
		}
	}
	running.points[v] = own
	return nil
}

// anchorExisting anchors those of another sandbox's mount points that exist, and that this one could swap.
func (v *view) anchorExisting(points []string) {
	for _, point := range points {
		if _, err := os.Lstat(point); err == nil && len(resolve(point).links) == 0 {
			for _, path := range v.swappable(point) {
				v.anchor(path)
			}
		}
	}
}

func (v *view) unregister() {
	running.Lock()
	defer running.Unlock()
	delete(running.points, v)
}
