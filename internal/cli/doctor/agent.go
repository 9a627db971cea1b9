package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/runner/openai"
	"github.com/rouse/rouse/internal/text/display"
)

// An agentExam checks one agent, in the workspace that the daemon would give it.
type agentExam struct {
	*exam
	config.Agent
	ws      *workspace.Workspace
	program runner.Program // zero if rouse does not know it
}

func (e *exam) agent(agent config.Agent) check {
	return func(ctx context.Context) []Finding {
		findings := e.examineAgent(ctx, agent)
		for i := range findings {
			findings[i].Agent = agent.ID
		}
		return findings
	}
}

func (e *exam) examineAgent(ctx context.Context, agent config.Agent) []Finding {
	if !e.cfg.RunsHere(agent) {
		return found("node", OK, "runs on %s; run `rouse doctor` there to check it", agent.Node)
	}
	ws, err := daemon.Workspace(e.cfg, agent)
	if err != nil {
		return found("sandbox", Broken, "%v", err)
	}
	a := agentExam{exam: e, Agent: agent, ws: ws}
	a.program, _ = daemon.Program(agent.Launch.Runner)
	findings := a.workspace(ctx)
	canRun := !anyBroken(findings)
	if canRun {
		findings = slices.Concat(findings, a.guests(ctx), a.servers(ctx), a.network(ctx))
	}
	if endpoint, ok := daemon.NewRunner(ws, agent.Launch).(*openai.Runner); ok {
		return slices.Concat(findings, a.endpoint(ctx, endpoint, agent.Launch.Model), a.jobs(ctx, true))
	}
	program := a.command(ctx, canRun)
	canRun = canRun && !anyBroken(program)
	if canRun && agent.Launch.Model != "" {
		program = append(program, a.model(ctx, agent.Launch.Model)...)
	}
	return slices.Concat(findings, program, a.key(), a.jobs(ctx, canRun))
}

func anyBroken(findings []Finding) bool { return Report(findings).Count(Broken) > 0 }

// workspace starts a process with the agent's sandbox, folders and mounts.
func (a agentExam) workspace(ctx context.Context) []Finding {
	if a.Launch.Sandbox && a.probeSandbox() != nil {
		return found("sandbox", Broken, "%v", a.probeSandbox())
	}
	if _, err := a.run(ctx, "/bin/sh", "-c", ":"); err != nil {
		return found("sandbox", Broken, "%v\nCheck the agent's workdir and mounts.", err)
	}
	if !a.Launch.Sandbox {
		return found("sandbox", Warning, "none, so the agent can do all that your user can, also to rouse\n"+
			"To confine it, remove `sandbox: none`; that takes Linux and bubblewrap.")
	}
	return found("sandbox", OK, "bubblewrap starts, in %s", a.ws.Workdir())
}

// run returns the output of a command that must succeed in the agent's workspace.
func (a agentExam) run(ctx context.Context, argv ...string) (string, error) {
	stdout, stderr := process.NewTail(1<<10), process.NewTail(1<<10)
	err := a.try(ctx, func(ctx context.Context) error { return a.ws.Interact(ctx, argv, nil, stdout, stderr) })
	if err != nil {
		return "", stderr.Explain(err)
	}
	return stdout.String(), nil
}

// command checks the agent's program. It runs only one that rouse knows, since any other
// might start a real turn when it is run.
func (a agentExam) command(ctx context.Context, canRun bool) []Finding {
	path, err := a.ws.LookPath(a.Launch.Command[0])
	switch {
	case err != nil && a.program.Package == "":
		return found("program", Broken, "%v\nCorrect the agent's command.", err)
	case err != nil:
		return found("program", Broken, "%v", a.program.Advise(err))
	case a.program.VersionArgs == nil || !canRun:
		return found("program", OK, "%s is there", path)
	}
	argv := a.program.With(a.Launch.Command, a.program.VersionArgs)
	version, err := a.run(ctx, argv...)
	if err != nil {
		return found("program", Broken, "`%s` fails where the agent runs: %v\nIt needs Node 22 or newer on PATH. If that is there, install it again with `%s`.",
			strings.Join(argv, " "), err, a.program.Install())
	}
	return found("program", OK, "%s, version %s", path, display.Line(strings.TrimPrefix(version, a.program.Package), 60))
}

// key checks that the agent has an API key or a login. It only warns,
// since a program's own settings can also hold a key, or name a provider that needs none.
func (a agentExam) key() []Finding {
	if len(a.program.KeyVariables) == 0 {
		return nil
	}
	hint := fmt.Sprintf("`rouse send %s hello --wait` tries it", a.ID)
	for _, name := range a.program.KeyVariables {
		if value, given := a.Launch.Env[name]; given && strings.TrimSpace(value.Reveal()) == "" {
			return found("key", Broken, "%s is empty\nGive it the key where rouse is started, or take it out of the config.", name)
		} else if given {
			return found("key", OK, "gets %s; %s", name, hint)
		}
	}
	if a.ws.SignedIn() {
		return found("key", OK, "has a sign-in; %s", hint)
	}
	return found("key", Warning, "has no sign-in, and gets none of %s\nRun `rouse login %s`, or give it `envFrom: {%[3]s: %[3]s}`.",
		strings.Join(a.program.KeyVariables, ", "), a.ID, a.program.KeyVariables[0])
}

func (a agentExam) endpoint(ctx context.Context, endpoint *openai.Runner, model string) []Finding {
	if config.IsUnset(a.Launch.Endpoint.APIKey) {
		return found("model", Warning, "%v", errUnset)
	}
	examine := endpoint.Probe
	if a.CallModels {
		examine = endpoint.Try
	}
	var probe openai.Probe
	err := a.try(ctx, func(ctx context.Context) (err error) {
		probe, err = examine(ctx, tools.All())
		return err
	})
	const hint = "`rouse doctor --call-models` tries it"
	switch {
	case err != nil:
		return found("model", Broken, "%v", err)
	case probe.Warning != "":
		return found("model", Warning, "%s", probe.Warning)
	case a.CallModels:
		return found("model", OK, "%s answers a turn's request, through %s", model, probe.API)
	case probe.Confirmed:
		return found("model", OK, "the endpoint answers, and serves %s; %s", model, hint)
	}
	return found("model", OK, "the endpoint answers, but does not say whether it serves %s; %s", model, hint)
}
