package setup

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/display"
)

// render returns the config file.
func (d *draft) render() []byte {
	var text bytes.Buffer
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	optional := func(format, value string) {
		if value != "" {
			line(format, file.Quote(value))
		}
	}
	line("# After an edit, `rouse check` lists any faults and `rouse reload` applies it.")
	line("# Every key: https://github.com/rouse/rouse/blob/main/docs/config.md")
	line("timeZone: %s", file.Quote(d.Zone))
	optional("stateDir: %s  # the store, and the agent's home with its sign-in; keep it private", d.StateDir)
	optional("alerts: %s", string(d.ChannelDraft.To))
	line("# listen: 127.0.0.1:7685  # the web page, for `rouse open`")

	line("\nagents:")
	line("  - id: %s", file.Quote(d.Name))
	line("    runner: %s", d.Runner)
	if len(d.Command) > 0 {
		line("    command: [%s]", quoteAll(d.Command))
	}
	optional("    baseUrl: %s", d.BaseURL)
	optional("    model: %s", d.Model)
	switch {
	case d.KeyEnv != "" && d.Abilities.Endpoint:
		line("    apiKeyEnv: %s", file.Quote(d.KeyEnv))
	case d.KeyEnv != "":
		line("    envFrom: {%s: %s}  # the agent's variable, from the daemon's", file.Quote(d.keyName()), file.Quote(d.KeyEnv))
	case len(d.Program.KeyVariables) > 0:
		line("    # envFrom: {%s: %[1]s}  # a key, in place of `rouse login`", d.keyName())
	}
	if d.Sandbox == "none" {
		line("    sandbox: none  # it can do all that your user can; remove this line to confine it")
		line("    # workdir: ~/project  # where it works; the default is a folder of its own")
	} else {
		line("    # workdir: ~/project  # the sandbox shows it nothing else of yours")
	}
	line("    grants: {schedule: durable}  # lets it keep the reminders and routines that you ask for")
	limit := "turnsPerDay: 200"
	if d.Abilities.USD {
		limit = "usdPerDay: 5"
	}
	line("    limits: {%s}  # more work waits for the next day", limit)
	line("    schedules:")
	line("      - id: morning")
	line("        expression: %q  # `rouse next EXPRESSION` explains one", "0 9 * * mon-fri")
	optional("        channel: %s", string(d.ChannelDraft.To))
	line("        body: Wish me a good morning, in one line.")

	if d.ChannelKey != "" {
		line("\nchannels:")
		line("  %s:", d.ChannelKey)
		for _, setting := range d.ChannelDraft.YAML {
			line("    %s", setting)
		}
	}
	return text.Bytes()
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = file.Quote(word)
	}
	return strings.Join(quoted, ", ")
}

// keyName returns the variable in which the agent gets its key. That is the name that the user
// gave if the program is likely to read it, and otherwise the program's usual one.
func (d *draft) keyName() string {
	known := d.Program.KeyVariables
	anyProvider := slices.Contains(known, "ANTHROPIC_API_KEY") && slices.Contains(known, "OPENAI_API_KEY")
	if len(known) == 0 || slices.Contains(known, d.KeyEnv) || anyProvider && strings.HasSuffix(d.KeyEnv, "_API_KEY") {
		return d.KeyEnv
	}
	return known[0]
}

// steps returns the commands that lead to a first answer. rouse is how each of them starts.
func (d *draft) steps(cfg *config.Config, rouse string) (steps []Step) {
	add := func(purpose, format string, args ...any) {
		steps = append(steps, Step{fmt.Sprintf(format, args...), purpose})
	}
	if d.Program.Package != "" && len(d.Command) == 0 && !installed(d.Program) {
		add("needs Node 22 or newer", "%s", d.Program.Install())
	}
	for _, name := range cfg.Variables() {
		if os.Getenv(name) == "" {
			add(cmp.Or(d.ChannelDraft.Variables[name], "the agent's key"), "export %s=...", name)
		}
	}
	if d.Program.Package != "" && d.KeyEnv == "" {
		add("or name a key under envFrom in the file", "%s login %s", rouse, d.Name)
	}
	add("checks that all is in place", "%s doctor", rouse)
	add("starts the daemon; go on in another terminal", "%s run", rouse)
	add("runs the sample schedule now", "%s fire %s/morning", rouse, d.Name)
	add("shows the answer", "%s history", rouse)
	return steps
}

// String words the result for a person.
func (r Result) String() string {
	rows := make([][]string, len(r.Steps))
	for i, step := range r.Steps {
		rows[i] = []string{"  " + step.Command, "# " + step.Purpose}
	}
	head := append([]string{fmt.Sprintf("Wrote %s, with the agent %q on the %s runner.", r.File, r.Agent, r.Runner)}, r.Notes...)
	return strings.Join(head, "\n") + "\n\nNext:\n" + display.Table(rows)
}
