package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/text/display"
)

// launchd has no environment files, so a shell reads ours and then becomes the daemon.
const launchdUnit = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by "rouse service". -->
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%s</string>
	<key>ProgramArguments</key>
	<array>
		<string>/bin/sh</string>
		<string>-c</string>
		<string>set -a; . "$1"; exec "$2" run -c "$3"</string>
		<string>rouse</string>
		<string>%s</string>
		<string>%s</string>
		<string>%s</string>
	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<!-- Else launchd throttles the CPU and the disk for the daemon and its agents. -->
	<key>ProcessType</key>
	<string>Interactive</string>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<dict>
		<key>SuccessfulExit</key>
		<false/>
	</dict>
	<key>ExitTimeOut</key>
	<integer>%d</integer>
	<key>StandardErrorPath</key>
	<string>%s</string>
</dict>
</plist>
`

func (s Service) launchd(home string, env []variable) Unit {
	xml := html.EscapeString
	var environment strings.Builder
	for _, v := range env {
		fmt.Fprintf(&environment, "\t\t<key>%s</key>\n\t\t<string>%s</string>\n", v.Name, xml(v.Value))
	}
	file, log := filepath.Join(home, "Library", "LaunchAgents", s.Name+".plist"), statedir.ServiceLog(s.StateDir)
	return Unit{
		File:  file,
		Text:  fmt.Sprintf(launchdUnit, xml(s.Name), xml(statedir.ServiceEnv(s.StateDir)), xml(s.Program), xml(s.Config), &environment, stopSeconds, xml(log)),
		Start: []string{"launchctl bootstrap gui/$(id -u) " + display.Word(file)},
		Log:   "tail -f " + display.Word(log),
	}
}
