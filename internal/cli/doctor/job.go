package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/runner/openai"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/wake"
)

// A programRunner drives an agent program, which it can start without taking a turn.
type programRunner interface {
	wake.Runner
	wake.Forgetter
	io.Closer
	Try(context.Context, wake.Turn) (checksModel bool, err error)
}

// jobs checks the folders and the models that the agent's jobs have of their own.
func (a agentExam) jobs(ctx context.Context, canRun bool) (findings []Finding) {
	tried := map[string]bool{"": true, a.Launch.Model: true}
	for _, job := range a.cfg.Jobs {
		if job.Agent != a.ID {
			continue
		}
		if job.Workdir != "" || job.Worktree {
			findings = append(findings, a.folders(ctx, job, canRun)...)
		}
		if !tried[job.Model] && canRun {
			tried[job.Model] = true
			for _, f := range a.model(ctx, job.Model) {
				f.Message = job.Name + ": " + f.Message
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func (a agentExam) folders(ctx context.Context, job config.Job, canRun bool) []Finding {
	if err := a.ws.CheckOverrides(job.Overrides); err != nil {
		return found("job", Broken, "%s: %v", job.Name, err)
	}
	if job.Worktree && canRun {
		if _, err := a.run(ctx, "git", "--version"); err != nil {
			return found("job", Broken, "%s: %v\nA worktree needs git.", job.Name, err)
		}
	}
	findings := found("job", OK, "%s runs %s", job.Name, schedule.DescribeOverrides(job.Overrides))
	if job.Worktree && canRun && a.Launch.Sandbox {
		findings = append(findings, a.remote(ctx, job)...)
	}
	return findings
}

// sshRemote matches git's two forms of an SSH address: ssh://HOST/PATH and HOST:PATH.
var sshRemote = regexp.MustCompile(`^ssh://|^[^/:]+:([^/]|/[^/])`)

// remote warns if the sandbox keeps a job from pushing to its repository's origin. It connects to nothing.
func (a agentExam) remote(ctx context.Context, job config.Job) []Finding {
	repository := cmp.Or(job.Workdir, a.ws.Workdir())
	output, err := exec.CommandContext(ctx, "git", "-C", repository, "remote", "get-url", "--push", "origin").Output()
	if err != nil { // it has no origin
		return nil
	}
	switch origin := strings.TrimPrefix(strings.TrimSpace(string(output)), "file://"); {
	case sshRemote.MatchString(origin):
		if _, err := a.run(ctx, "/bin/sh", "-c", "test -d ~/.ssh"); err != nil {
			return found("remote", Warning, "%s cannot push, since its origin uses SSH and the agent has no SSH key\n"+
				"Use an HTTPS remote with a token under keys: git -C %s remote set-url origin https://...", job.Name, display.Word(repository))
		}
	case !strings.Contains(origin, "://"):
		if !filepath.IsAbs(origin) {
			origin = filepath.Join(repository, origin)
		}
		if _, err := a.run(ctx, "test", "-w", origin); err != nil {
			return found("remote", Warning, "%s cannot push, since the sandbox cannot write to its origin\n"+
				"To allow that, add `{path: %s, write: true}` to the agent's mounts.", job.Name, file.Quote(origin))
		}
	}
	return nil
}

func (a agentExam) model(ctx context.Context, model string) []Finding {
	var confirmed bool
	var err error
	switch r := daemon.NewRunner(a.ws, a.Launch).(type) {
	case *openai.Runner:
		return a.endpoint(ctx, r.For(model), model)
	case programRunner:
		err = a.try(ctx, func(ctx context.Context) (err error) {
			confirmed, err = a.tryModel(ctx, r, model)
			return err
		})
	}
	switch {
	case errors.Is(err, runner.ErrKey):
		return found("model", Warning, "%s was not tried: %v", model, err)
	case err != nil:
		return found("model", Broken, "%s does not work: %v", model, err)
	case confirmed:
		return found("model", OK, "the program takes %s", model)
	}
	return found("model", OK, "only the provider knows whether there is a model %s; `rouse doctor --call-models` tries it", model)
}

// tryModel starts the program with a model, in a context that it then forgets.
func (a agentExam) tryModel(ctx context.Context, r programRunner, model string) (confirmed bool, err error) {
	turn := wake.Turn{
		Agent: a.ID, Prompt: "Answer only with the word OK.", Observe: func(wake.Activity) {},
		Conversation: wake.Conversation{Name: "doctor", ContextID: rand.Text(), Overrides: wake.Overrides{Model: model}},
	}
	defer func() { err = errors.Join(err, r.Close(), r.Forget(turn.Conversation)) }()
	snapshot := tools.Snapshot{Agent: a.ID, StartedAt: time.Now(), TimeZone: cmp.Or(a.TimeZone, a.cfg.Zone.String())}
	if err := turndir.Dir(a.ws.TurnDir(turn.Conversation)).Begin(snapshot); err != nil {
		return false, err
	}
	if !a.CallModels {
		return r.Try(ctx, turn)
	}
	_, err = r.Run(ctx, turn)
	return true, err
}
