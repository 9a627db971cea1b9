// Package setup writes a first config: it looks at the machine, asks what it
// cannot tell, and says what to run next.
package setup

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/cli/importer"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/display"
)

// Answers are what a person can say. Each has the flag of its name, and is empty until it is given.
type Answers struct {
	Name, Runner, Model string
	Command             []string
	BaseURL, KeyEnv     string
	Sandbox, Zone       string

	Channel        string
	ChannelAnswers map[string]string // by the names of [ChannelFlags]
}

// Options are all that [Write] works from.
type Options struct {
	Answers
	File     string // "" for the usual one
	Programs []runner.Program
	Catalog  config.Catalog

	// Questions are put to Out and answered on In. Without In, none is asked.
	In  io.Reader
	Out io.Writer
}

// A Result is a config that was written.
type Result struct {
	File   string   `json:"config"`
	Agent  string   `json:"agent"`
	Runner string   `json:"runner"`
	Notes  []string `json:"notes"` // what was decided for the person
	Steps  []Step   `json:"next"`
}

// A Step is a command to run next.
type Step struct {
	Command string `json:"command"`
	Purpose string `json:"purpose"`
}

// A draft is a config in the making. Its exported fields are the template's.
type draft struct {
	Answers
	Abilities config.Runner
	Program   runner.Program // zero for a runner that is not one
	StateDir  string         // "" for the default

	ChannelKey   string // its key under "channels"; "" for none
	ChannelDraft channel.Draft

	options Options
	interview
	notes []string
}

// Write writes a config file that is valid, or else nothing. It never overwrites one.
func Write(ctx context.Context, o Options) (Result, error) {
	to, err := destination(o.File, o.Catalog)
	if err != nil {
		return Result{}, err
	}
	d := &draft{Answers: o.Answers, options: o, interview: newInterview(o.In, o.Out), StateDir: to.stateDir()}
	for _, ask := range []func() error{
		d.askRunner, d.askModel, d.askKey, func() error { return d.askSandbox(ctx) }, d.askZone, d.askChannel,
	} {
		if err := ask(); err != nil {
			return Result{}, err
		}
	}
	cfg, err := to.create(d.render(), o.Catalog)
	if err != nil {
		return Result{}, err
	}
	d.Name = cfg.Agents[0].ID // as the config spells it
	rouse := to.command(o.Catalog)
	d.suggestImport(rouse)
	return Result{File: to.file, Agent: d.Name, Runner: d.Runner, Notes: d.notes, Steps: d.steps(cfg, rouse)}, nil
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// suggestImport says how to import the jobs that other schedulers have here.
func (d *draft) suggestImport(rouse string) {
	paths := importer.Find()
	for i, path := range paths {
		paths[i] = display.Word(path)
	}
	if len(paths) > 0 {
		d.note("Another scheduler has jobs on this machine. To print them as a job file for rouse, run:\n  %s import %s", rouse, strings.Join(paths, " "))
	}
}

// errUnusedFlag refuses a flag that would have no effect without another.
func errUnusedFlag(flag, other string) error {
	return fmt.Errorf("leave out %s, which you need only with %s", flag, other)
}
