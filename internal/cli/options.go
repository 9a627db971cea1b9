package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
)

// scheduleFlags adds a flag for each option of a schedule.
func scheduleFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("body-file", "", "read the prompt from this `FILE`, once")
	flags.String("title", "", "a line of `TEXT` for people, shown beside the id")
	flags.String("cron", "", "fire whenever `EXPR` matches: five cron fields, @every DELAY, or a recurrence rule")
	boundFlags(cmd, new(string), new(string), new(int), new(string), new(string))
	flags.String("after", "", "fire once, after a `DELAY` such as 90s, 1h30m or 2d")
	flags.String("at", "", "fire once, at a `TIME`: RFC 3339, or local such as \"2027-01-05 09:00\"")
	flags.String("follows", "", "fire after each occurrence of the schedule with this `ID` or name, and get its answer")
	flags.String("when", "", "`HOW` the schedule that it follows must end: succeeded (the default), answered or failed")
	flags.String("zone", "", "its IANA time `ZONE` (default: the agent's)")
	flags.String("channel", "", "the `CHANNEL` that gets the answers (default: cron:NAME)")
	flags.String("trust", "", "the prompt's `TRUST`: operator (the default), participant or public")
	flags.String("created-by", "", "`WHO` wrote it: operator (the default), or agent, which rules out operator trust and a check")
	flags.Bool("ephemeral", false, "end it at a restart, or when its conversation is cleared")
	flags.Bool("fresh", false, "start each turn with no history")
	flags.String("model", "", "use this `MODEL` in place of the agent's, with no history")
	flags.String("workdir", "", "work in this `FOLDER` in place of the agent's, with no history")
	flags.Bool("worktree", false, "give each run a git working tree and a branch of its own")
	flags.String("jitter", "", "delay every occurrence by the same amount, below this `DELAY`")
	flags.String("max-lateness", "", "record a wakeup as missed rather than start it later than this `DELAY`")
	flags.String("check", "", "a shell `COMMAND` that runs first; with no output there is no turn")
	flags.String("wake-on", "", "`WHEN` the check wakes the agent: on output (the default), or on change")
	flags.StringArray("ok-exit-codes", nil, "the exit `CODES` of the check that are no failure, as in 0,1 (default: 0)")
	flags.String("check-timeout", "", "fail a check that runs longer than this `DELAY` (default: 1m)")
	flags.String("turn-timeout", "", "the longest `DELAY` that a turn may run (default: the agent's)")
	flags.String("approval-timeout", "", "the longest `DELAY` that a call waits for your approval (default: the agent's)")
	flags.Int("attempts", 0, "try each wakeup `N` times (default: the agent's)")
	flags.String("retry-delay", "", "the `DELAY` before the first retry (default: the agent's)")
	flags.Int("pause-after", 0, "pause it once `N` occurrences in a row have failed (default: the agent's)")
	flags.Int("turns-per-day", 0, "hold it until midnight after `N` turns")
	flags.Int64("tokens-per-day", 0, "hold it until midnight after `N` tokens")
	flags.Float64("usd-per-day", 0, "hold it until midnight after it has cost this many `DOLLARS`")
}

// given returns the value of a flag, or nil if it is not given.
func given[T any](cmd *cobra.Command, name string, get func(string) (T, error)) *T {
	if !cmd.Flags().Changed(name) {
		return nil
	}
	value, _ := get(name) // it fails only for a flag of another type
	return &value
}

// readScheduleFlags returns what the flags of [scheduleFlags] give. prompt is the one on the command line, or nil.
func (a *app) readScheduleFlags(cmd *cobra.Command, prompt *string) (e api.ScheduleEdit, err error) {
	flags := cmd.Flags()
	text := func(name string) *string { return given(cmd, name, flags.GetString) }
	number := func(name string) *int { return given(cmd, name, flags.GetInt) }
	for name, field := range map[string]*string{"cron": &e.Cron, "after": &e.After, "at": &e.At, "follows": &e.Follows} {
		*field = flags.Lookup(name).Value.String()
	}
	e.ScheduleOptions = api.ScheduleOptions{
		Title: text("title"), When: text("when"), TimeZone: text("zone"), Channel: text("channel"), Trust: text("trust"), CreatedBy: text("created-by"),
		StartAt: text("start"), EndAt: text("end"), Count: number("count"), Calendar: text("calendar"), Roll: text("roll"),
		Ephemeral: given(cmd, "ephemeral", flags.GetBool), Fresh: given(cmd, "fresh", flags.GetBool), Jitter: text("jitter"), MaxLateness: text("max-lateness"),
		Model: text("model"), Workdir: text("workdir"), Worktree: given(cmd, "worktree", flags.GetBool),
	}
	if e.Workdir != nil && *e.Workdir != "" {
		if *e.Workdir, err = config.Absolute(*e.Workdir); err != nil {
			return e, err
		}
	}
	limits := api.Limits{
		TurnTimeout: text("turn-timeout"), Attempts: number("attempts"), RetryDelay: text("retry-delay"), PauseAfter: number("pause-after"),
		TurnsPerDay: number("turns-per-day"), TokensPerDay: given(cmd, "tokens-per-day", flags.GetInt64), USDPerDay: given(cmd, "usd-per-day", flags.GetFloat64),
		ApprovalTimeout: text("approval-timeout"),
	}
	if limits != (api.Limits{}) {
		e.Limits = &limits
	}
	if e.Check, err = readCheckFlags(cmd); err != nil {
		return e, err
	}
	e.Body, err = a.readPrompt(cmd, prompt, text("body-file"))
	return e, err
}

// readCheckFlags returns nil if none of them is given.
func readCheckFlags(cmd *cobra.Command) (*api.Check, error) {
	flags := cmd.Flags()
	check := api.Check{WakeOn: given(cmd, "wake-on", flags.GetString), Timeout: given(cmd, "check-timeout", flags.GetString)}
	if command := given(cmd, "check", flags.GetString); command != nil && *command == "" {
		check.Command = []string{}
	} else if command != nil {
		check.Command = []string{"sh", "-c", *command}
	}
	if lists := given(cmd, "ok-exit-codes", flags.GetStringArray); lists != nil {
		check.OKExitCodes = []int{}
		for word := range strings.FieldsFuncSeq(strings.Join(*lists, ","), func(r rune) bool { return strings.ContainsRune(", []", r) }) {
			code, err := strconv.Atoi(word)
			if err != nil {
				return nil, fmt.Errorf("%.40q is not an exit code; write --ok-exit-codes 0,1", word)
			}
			check.OKExitCodes = append(check.OKExitCodes, code)
		}
	}
	if reflect.ValueOf(check).IsZero() {
		return nil, nil //nolint:nilnil // no flag is no error
	}
	return &check, nil
}

// readPrompt returns nil if neither a prompt nor its file is given.
func (a *app) readPrompt(cmd *cobra.Command, prompt, file *string) (*string, error) {
	switch {
	case file != nil && prompt != nil:
		return nil, errors.New("--body-file conflicts with the prompt; give one of the two")
	case file != nil && *file != "-":
		cfg, err := a.loadConfig(config.LoadWithoutSecrets)
		if err != nil {
			return nil, err
		}
		body, err := cfg.ReadPrompt(*file)
		return &body, err
	case file != nil:
		prompt = file
	case prompt == nil:
		return prompt, nil
	}
	body, err := textArgument(cmd, *prompt)
	return &body, err
}

// promptArgument returns the second argument, or nil.
func promptArgument(args []string) *string {
	if len(args) < 2 {
		return nil
	}
	return &args[1]
}
