package setup

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/display"
)

//go:embed rouse.yaml.tmpl
var layout string

func (d *draft) render() ([]byte, error) {
	t, err := template.New("").Funcs(template.FuncMap{"yaml": file.Quote}).Parse(layout)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, d)
	return text.Bytes(), err
}

// KeyName returns the variable in which the agent gets its key. That is the name that the user
// gave if the program is likely to read it, and otherwise the program's usual one.
func (d *draft) KeyName() string {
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
