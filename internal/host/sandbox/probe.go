package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/host/process"
)

// The known reasons why no sandbox can start.
var (
	errNotLinux     = errors.New("the sandbox needs Linux")
	errNotInstalled = errors.New("the sandbox needs bubblewrap, and bwrap is not on PATH")
	errTooOld       = errors.New("the sandbox needs a newer bubblewrap")
	errNoNamespaces = errors.New("the sandbox needs user namespaces, which are turned off here")
	errAppArmor     = errors.New("the sandbox needs user namespaces, which AppArmor forbids here")
)

const orNone = `, or set "sandbox: none" to run the agent with all your user's access`

// Probe starts an empty sandbox. Its error gives the cause and the choices.
func Probe(ctx context.Context) error {
	path, err := findBwrap(runtime.GOOS)
	if err == nil {
		_, err = probe(ctx, path)
	}
	return err
}

// A bubblewrap is an installed copy of bwrap.
type bubblewrap struct {
	path         string
	followsLinks bool // when it makes mount points, as versions before 0.12 do
}

// probed holds the copies of bwrap that have worked, by path.
var probed sync.Map

func workingBwrap(ctx context.Context) (bubblewrap, error) {
	path, err := findBwrap(runtime.GOOS)
	if err != nil {
		return bubblewrap{}, err
	}
	if bwrap, ok := probed.Load(path); ok {
		return bwrap.(bubblewrap), nil
	}
	return probe(ctx, path)
}

// followsLinks reports whether the output of bwrap --version names a version before 0.12.
func followsLinks(version string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(version, "bubblewrap %d.%d", &major, &minor) // one that cannot be read counts as old
	return major == 0 && minor < 12
}

func findBwrap(goos string) (string, error) {
	if goos != "linux" {
		return "", fmt.Errorf("%w, and this is %s; run rouse in a Linux VM or container"+orNone,
			errNotLinux, strings.Replace(goos, "darwin", "macOS", 1))
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return "", fmt.Errorf("%w; install it (apt, dnf, pacman and apk call it bubblewrap)"+orNone, errNotInstalled)
	}
	return bwrap, nil
}

func probe(ctx context.Context, path string) (bubblewrap, error) {
	version, _ := exec.CommandContext(ctx, path, "--version").Output() // if this fails, so does the start below, with a better error
	bwrap := bubblewrap{path, followsLinks(string(version))}
	stderr := process.NewTail(1 << 10)
	box := Box{Mounts: []Mount{{Path: "/bin/sh"}}} // any mount, to try the options for one
	p, err := box.start(ctx, bwrap, process.Command{Argv: []string{"/bin/sh", "-c", ":"}, Dir: "/", Stderr: stderr})
	if err == nil {
		err = p.Wait()
	}
	switch {
	case err == nil:
		probed.Store(path, bwrap)
	case ctx.Err() == nil:
		err = explain(path, strings.TrimSpace(stderr.String()), stderr.Explain(err))
	}
	return bwrap, err
}

// appArmorSwitch holds 1 where AppArmor lets only a program with a profile use a user namespace.
var appArmorSwitch = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

const appArmorFix = `Allow them for bubblewrap alone, with these two commands:
echo 'abi <abi/4.0>, profile rouse-bwrap %q flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/rouse-bwrap
sudo apparmor_parser -r /etc/apparmor.d/rouse-bwrap`

// explain turns what bwrap said when it failed to start into an error with the cause and the remedies.
func explain(path, said string, err error) error {
	restricted, _ := os.ReadFile(appArmorSwitch) // most systems have none
	// Under AppArmor the namespace is made, and the first use of it is refused.
	refused := strings.Contains(said, "uid map") || strings.Contains(said, "loopback")
	switch {
	case strings.Contains(said, "Unknown option"):
		return fmt.Errorf("%w (%s); install 0.10 or your system's latest update"+orNone, errTooOld, said)
	case refused && strings.TrimSpace(string(restricted)) == "1":
		return fmt.Errorf("%w (%s). "+appArmorFix, errAppArmor, said, resolve(path).end)
	case refused || strings.Contains(said, "namespace"):
		return fmt.Errorf("%w (%s); allow them (see the sysctls user.max_user_namespaces and "+
			"kernel.unprivileged_userns_clone, or a container's seccomp profile)"+orNone, errNoNamespaces, said)
	}
	return fmt.Errorf("%w; let bubblewrap make its mounts (a container may forbid it)"+orNone, err)
}
