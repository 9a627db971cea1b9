// Package advice holds what to do next as data. The engine says which step would
// help; only the daemon, which has a command line, words it as a command.
package advice

import (
	"errors"
	"fmt"
	"strings"
)

// An Action is something that the operator can do.
type Action int

// The actions. A comment gives the subject, where there is one.
const (
	RetryTurn      Action = iota + 1 // a turn's id
	ExplainTurn                      // a turn's id
	ResumeSchedule                   // a schedule's id
	EndHold                          // an agent's id
	RemoveDeclared                   // a schedule's id
	Redeliver                        // a channel's address
	RemoveTwin                       // a schedule's id
	RenameAgent                      // the id that an agent had
	BringBackAgent                   // its id
	StopAgent                        // an agent's id
	Decide                           // a request's id
	Resync
	Enable
	EditDeclared
	RaiseLimit
	FreeName
	MakeStore
	RestoreBackup
	ListAgents
	ListApprovals
	ListChannels
	ListSchedules
	ListTurns
	TestChannels
)

// A Step is an action on a subject. The zero Step advises nothing.
type Step struct {
	Action  Action
	Subject string
}

// On returns the step that takes the action on a subject.
func (a Action) On(subject any) Step { return Step{a, fmt.Sprint(subject)} }

// Step returns the step for an action that needs no subject.
func (a Action) Step() Step { return Step{Action: a} }

// commands has the clause for each action. SUBJECT stands for the step's subject.
var commands = map[Action]string{
	RetryTurn:      "`rouse retry SUBJECT` queues it again",
	ExplainTurn:    "`rouse why SUBJECT` says more",
	ResumeSchedule: "`rouse resume SUBJECT` starts it again",
	EndHold:        "`rouse resume SUBJECT` ends the wait",
	RemoveDeclared: "delete it there and run `rouse reload`, or use `rouse pause SUBJECT`",
	Redeliver:      "`rouse channels retry SUBJECT` sends it again",
	RemoveTwin:     "If they do the same job, `rouse unschedule SUBJECT` removes this one",
	RenameAgent:    "If it was renamed, add `renamedFrom: SUBJECT` to the agent with the new id and run `rouse reload`, which moves it all",
	BringBackAgent: "put it back, or add `renamedFrom: SUBJECT` to its successor, and run `rouse reload`",
	StopAgent:      "`rouse stop SUBJECT` ends it now",
	Decide:         "`rouse approve SUBJECT` allows it, `rouse deny SUBJECT` refuses it, and `rouse approvals` shows it whole",
	Resync:         "If the clock is right now, `rouse resync` mends that",
	Enable:         "take `enabled: false` out of its entry, and run `rouse reload`",
	EditDeclared:   "edit it there, and run `rouse reload`",
	RaiseLimit:     "To go on sooner, raise the limit and run `rouse reload`",
	FreeName:       "once that is in force, `rouse unschedule` can free this one",
	MakeStore:      "`rouse run` makes one, and -c FILE names another config",
	RestoreBackup:  "`rouse restore FILE` puts a backup in its place",
	ListAgents:     "`rouse ls` shows what holds it up",
	ListApprovals:  "`rouse approvals` lists those that wait",
	ListChannels:   "`rouse channels` shows what waits",
	ListSchedules:  "`rouse schedules` lists them",
	ListTurns:      "`rouse history` lists the turns",
	TestChannels:   "`rouse doctor` tries each channel",
}

// Command words a step as a clause that names the command of the CLI.
func Command(s Step) string { return strings.ReplaceAll(commands[s.Action], "SUBJECT", s.Subject) }

// plain has the clause for each action that can be taken without the CLI.
var plain = map[Action]string{
	ResumeSchedule: "Resume it once the cause is mended",
	RenameAgent:    "If it was renamed, set RenamedFrom in the agent with the new id, which moves it all",
	Resync:         "If the clock is right now, Resync mends that",
	RaiseLimit:     "To go on sooner, raise the limit",
}

// Plain words a step for a program that embeds rouse. It returns "" for a step that needs the CLI.
func Plain(s Step) string { return plain[s.Action] }

// Attach returns err with a step, for [Spell]. The error's text stays as it is.
func Attach(err error, s Step) error { return advised{err, s} }

type advised struct {
	error
	step Step
}

func (a advised) Unwrap() error { return a.error }

// Spell returns err with the command for its step, if it has one, at the end of its text.
func Spell(err error) error {
	switch a, ok := errors.AsType[advised](err); {
	case !ok:
		return err
	case strings.HasSuffix(err.Error(), "?"):
		return fmt.Errorf("%w (%s)", err, Command(a.step))
	default:
		return fmt.Errorf("%w; %s", err, Command(a.step))
	}
}
