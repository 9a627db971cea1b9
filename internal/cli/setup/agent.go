package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/zone"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	defaultName = "assistant"
	ollamaURL   = "http://localhost:11434/v1"
)

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func installed(p runner.Program) bool { return onPath(p.Command[0]) }

// firstKeySet returns the first of a program's key variables that is set here, or "".
func firstKeySet(p runner.Program) string {
	for _, name := range p.KeyVariables {
		if strings.TrimSpace(os.Getenv(name)) != "" {
			return name
		}
	}
	return ""
}

func installState(p runner.Program) string {
	switch {
	case installed(p) && firstKeySet(p) != "":
		return "installed, and " + firstKeySet(p) + " is set"
	case installed(p):
		return "installed"
	case onPath(p.Name):
		return "installed, but needs its adapter: " + p.Install()
	}
	return "not installed: " + p.Install()
}

// bestProgram returns the program that needs the least setting up, or "" if there is none.
func bestProgram(programs []runner.Program) string {
	for _, usable := range []func(runner.Program) bool{
		func(p runner.Program) bool { return installed(p) && firstKeySet(p) != "" },
		installed,
		func(p runner.Program) bool { return onPath(p.Name) },
	} {
		if i := slices.IndexFunc(programs, usable); i >= 0 {
			return programs[i].Name
		}
	}
	return ""
}

func (d *draft) askRunner() error {
	var menu []choice
	for _, program := range d.options.Programs {
		menu = append(menu, choice{program.Name, installState(program)})
	}
	menu = append(menu, choice{"openai", "no program: Ollama, or any other OpenAI-compatible endpoint"})
	if len(d.Command) > 0 || d.Runner != "" {
		menu = append(menu, choice{name: "acp"}, choice{name: "command"})
	}
	switch {
	case len(d.Command) > 0:
		d.Runner = cmp.Or(d.Runner, "command")
	case d.BaseURL != "":
		d.Runner = cmp.Or(d.Runner, "openai")
	}
	q := question{flag: "--runner", text: "Which agent should rouse wake?", fallback: bestProgram(d.options.Programs)}
	if d.Runner == "" && q.fallback == "" && !d.interactive() {
		return errNoProgram(menu)
	}
	if err := d.choose(&d.Runner, q, menu); err != nil {
		return err
	}
	d.Name = cmp.Or(d.Name, defaultName)
	d.Abilities, _ = d.options.Catalog.Runner(d.Runner)
	if i := slices.IndexFunc(d.options.Programs, func(c runner.Program) bool { return c.Name == d.Runner }); i >= 0 {
		d.Program = d.options.Programs[i]
	}
	return d.checkCommand()
}

func errNoProgram(menu []choice) error {
	rows := make([][]string, len(menu))
	for i, c := range menu {
		rows[i] = []string{"  " + c.name, c.about}
	}
	return errors.New("no agent program is on PATH; install one, or pick one with --runner:\n" + display.Table(rows))
}

// checkCommand requires a program where the runner has none of its own. It makes a
// relative path absolute, since the config would look for it in its own folder.
func (d *draft) checkCommand() (err error) {
	switch {
	case len(d.Command) == 0 && len(d.Abilities.Command) == 0 && !d.Abilities.Endpoint:
		return fmt.Errorf("the %s runner needs a program; name it last, as in `rouse init --runner %[1]s -- my-agent --quiet`", d.Runner)
	case len(d.Command) > 0 && strings.Contains(d.Command[0], "/") && !strings.HasPrefix(d.Command[0], "~"):
		d.Command = slices.Clone(d.Command)
		d.Command[0], err = filepath.Abs(d.Command[0])
	}
	return err
}

func (d *draft) askModel() error {
	if !d.Abilities.Endpoint {
		if d.BaseURL != "" {
			return errUnusedFlag("--base-url", "--runner openai")
		}
		return nil
	}
	if err := d.ask(&d.BaseURL, question{flag: "--base-url", text: "The endpoint's address", fallback: ollamaURL}); err != nil {
		return err
	}
	return d.ask(&d.Model, question{flag: "--model", text: "The model's name, such as qwen3"})
}

func (d *draft) askKey() error {
	switch {
	case d.Abilities.Endpoint && d.BaseURL != ollamaURL:
		return d.ask(&d.KeyEnv, question{flag: "--key-env", text: "The variable that holds its key, if it needs one", optional: true})
	case d.KeyEnv == "" && firstKeySet(d.Program) != "":
		d.KeyEnv = firstKeySet(d.Program)
		d.note("The agent gets its key from %s.", d.KeyEnv)
	}
	return nil
}

// askSandbox turns the sandbox off only if the person says so.
func (d *draft) askSandbox(ctx context.Context) error {
	menu := []choice{{"bubblewrap", "keep it; I will mend this before I start rouse"}, {"none", "run the agent with all my user's access"}}
	q := question{flag: "--sandbox", fallback: "bubblewrap"}
	problem := sandbox.Probe(ctx)
	switch {
	case d.Sandbox != "":
	case problem == nil:
		d.Sandbox = q.fallback
	case !d.interactive():
		return fmt.Errorf("%w.\nNothing was written. Run `rouse init` again when that is mended, or now with `--sandbox none`", problem)
	default:
		q.text = fmt.Sprintf("There is a problem: %v.\nWhat about the sandbox?", problem)
	}
	if err := d.choose(&d.Sandbox, q, menu); err != nil {
		return err
	}
	switch {
	case d.Sandbox == "none":
		d.note("The agent has no sandbox: it can do all that your user can, also to rouse's own config and limits.")
	case problem != nil:
		d.note("The daemon will not start yet: %v.", problem)
	}
	return nil
}

func (d *draft) askZone() error {
	q := question{flag: "--zone", text: "Your time zone, such as Europe/Berlin", fallback: "UTC", parse: func(name string) (string, error) {
		zone, err := when.Zone(name)
		if err != nil {
			return "", err
		}
		return zone.String(), nil
	}}
	if host := zone.Host(); host != time.Local { // time.Local has no IANA name
		d.Zone = cmp.Or(d.Zone, host.String())
	}
	return d.ask(&d.Zone, q)
}
