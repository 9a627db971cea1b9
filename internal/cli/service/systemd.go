package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rouse/rouse/internal/host/statedir"
)

// The colon before a command keeps systemd from expanding a $ in it.
const systemdUnit = `# Written by "rouse service". Make changes with "systemctl --user edit %[1]s".
[Unit]
Description=rouse, which wakes AI agents
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=:%[2]s run -c %[3]s
ExecReload=:%[2]s reload -c %[3]s
%[4]sEnvironmentFile=%[5]s
Restart=on-failure
RestartSec=5
# A stop waits for running turns.
TimeoutStopSec=%[6]d
# The daemon ends its own agents, and outlives one that runs out of memory.
KillMode=mixed
OOMPolicy=continue
# rouse confines agents itself. RestrictNamespaces= and the like would keep its sandbox from starting.

[Install]
WantedBy=default.target
`

var (
	wordEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)
	// EnvironmentFile takes no quotes, and is a pattern.
	patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `%`, `%%`)
)

func systemdWord(s string) string { return `"` + wordEscaper.Replace(s) + `"` }

func (s Service) systemd(home string, env []variable) (Unit, error) {
	if strings.ContainsAny(s.Program, `"'\`) {
		return Unit{}, fmt.Errorf("systemd runs no program with a quote or a backslash in its path, as %s has; move it", s.Program)
	}
	var environment strings.Builder
	for _, v := range env {
		fmt.Fprintf(&environment, "Environment=%s\n", systemdWord(v.Name+"="+v.Value))
	}
	folder := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(home, ".config")
	}
	return Unit{
		File: filepath.Join(folder, "systemd", "user", s.Name+".service"),
		Text: fmt.Sprintf(systemdUnit, s.Name, systemdWord(s.Program), systemdWord(s.Config), &environment, patternEscaper.Replace(statedir.ServiceEnv(s.StateDir)), stopSeconds),
		Start: []string{
			"systemctl --user daemon-reload",
			"systemctl --user enable " + s.Name,
			"systemctl --user restart " + s.Name,
			"loginctl enable-linger",
		},
		Log: "journalctl --user -u " + s.Name + " -f",
	}, nil
}
