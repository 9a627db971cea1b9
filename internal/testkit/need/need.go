// Package need gives tests the outside programs that they depend on. A test
// whose program is missing is skipped with the reason, or fails if ROUSE_TEST_STRICT is set.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something which .ci/install installs.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	reason := fmt.Sprintf(format, args...)
	if os.Getenv("ROUSE_TEST_STRICT") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Program returns the path of a system program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed; .ci/install installs it", name)
	}
	return path
}

// Agents returns the folder in which .ci/install put Node and the agents.
// Tests run only those copies, never an agent that is on the machine's PATH.
func Agents(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("ROUSE_TEST_AGENTS")
	if dir == "" {
		Missing(t, "ROUSE_TEST_AGENTS is not set; .ci/install installs the agents and prints it")
	}
	return dir
}

// Agent returns the path of an installed agent program, and a PATH on which it finds Node.
func Agent(t testing.TB, name string) (program, path string) {
	t.Helper()
	dir := Agents(t)
	program = filepath.Join(dir, "node_modules", ".bin", name)
	if _, err := os.Stat(program); err != nil {
		Missing(t, "%s is not in ROUSE_TEST_AGENTS; .ci/install installs it", name)
	}
	return program, filepath.Join(dir, "node", "bin") + ":/usr/bin:/bin"
}
