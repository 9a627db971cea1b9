package api

// A Schedule is a trigger and a prompt, and how it stands.
type Schedule struct {
	ID           string `json:"id" doc:"AGENT/NAME."`
	Title        string `json:"title,omitempty" doc:"Plain text for people."`
	Agent        string `json:"agent"`
	Kind         string `json:"kind" enum:"cron,once,wake,follow"`
	Expression   string `json:"expression"`
	Follows      string `json:"follows,omitempty" doc:"The id of the schedule that it comes after."`
	When         string `json:"when,omitempty" enum:"succeeded,answered,failed"`
	TimeZone     string `json:"timeZone"`
	Description  string `json:"description" doc:"Its times in words."`
	StartAt      Time   `json:"startAt"`
	EndAt        Time   `json:"endAt"`
	Count        int    `json:"count,omitempty" doc:"It ends once this many occurrences have posted a wakeup."`
	Posted       int    `json:"posted,omitempty" doc:"How many occurrences have posted a wakeup so far, towards count."`
	Calendar     string `json:"calendar,omitempty"`
	Roll         string `json:"roll,omitempty" enum:"next,previous"`
	RunAt        Time   `json:"runAt" doc:"A one-shot's time, without its jitter."`
	NextAt       Time   `json:"nextAt"`
	LastAt       Time   `json:"lastAt"`
	Channel      string `json:"channel"`
	Conversation string `json:"conversation"`
	Body         string `json:"body"`
	Trust        string `json:"trust" enum:"operator,participant,public"`
	CreatedBy    string `json:"createdBy" enum:"operator,agent"`
	InConfig     bool   `json:"inConfig" doc:"It comes from the config file, and is removed only there."`
	Lifetime     string `json:"lifetime" enum:"durable,ephemeral"`
	State        string `json:"state" enum:"active,due,paused"`
	PausedUntil  Time   `json:"pausedUntil" doc:"When its pause ends by itself."`
	PausedAfter  int    `json:"pausedAfter,omitempty" doc:"It has paused itself, after this many occurrences failed in a row."`
	Dormant      bool   `json:"dormant,omitempty" doc:"Its agent has left the config. It counts as paused, and can be neither fired nor resumed."`
	Disabled     bool   `json:"disabled,omitempty" doc:"The config has enabled: false, so only a reload ends its pause."`
	WaitsFor     string `json:"waitsFor,omitempty" doc:"The id of the job that booked it, while that is paused or dormant."`
	Failures     int    `json:"failures" doc:"Occurrences that have failed in a row."`

	Fresh       bool    `json:"fresh,omitempty"`
	Model       string  `json:"model,omitempty"`
	Workdir     string  `json:"workdir,omitempty"`
	Worktree    bool    `json:"worktree,omitempty"`
	Jitter      string  `json:"jitter,omitempty"`
	MaxLateness string  `json:"maxLateness,omitempty"`
	Check       *Check  `json:"check,omitempty"`
	Limits      *Limits `json:"limits,omitempty"`

	Source *Source `json:"source,omitempty" doc:"Where this daemon's config declares it. Only the route that gets one schedule gives this."`
}

// A Source is a place in the config, or in a file that it includes.
type Source struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	BodyFile string `json:"bodyFile,omitempty" doc:"The file that holds its prompt, if one does."`
}

// AddedSchedule is a schedule that has just been added.
type AddedSchedule struct {
	Schedule
	Replaced *Schedule `json:"replaced,omitempty" doc:"The schedule that had its name, as it was. Its pause and its waiting wakeup stay."`
	Existed  bool      `json:"existed,omitempty" doc:"Nothing was added, because of ifAbsent. This is the schedule that has the name."`
}

// NewSchedule is a schedule to add. Exactly one of Cron, After, At and Follows is set.
type NewSchedule struct {
	Agent   string `json:"agent"`
	Body    string `json:"body" doc:"The prompt; at most 1 MiB."`
	Cron    string `json:"cron,omitempty" doc:"Five cron fields, @every DELAY, or a recurrence rule."`
	After   string `json:"after,omitempty" doc:"A delay, such as 1h30m."`
	At      string `json:"at,omitempty" doc:"RFC 3339, or a local time such as 2027-01-05 09:00."`
	Follows string `json:"follows,omitempty" doc:"NAME or AGENT/NAME of the schedule that it comes after."`
	Name    string `json:"name,omitempty" doc:"The same name again replaces that schedule. Default: a hash of the content."`
	Paused  bool   `json:"paused,omitempty" doc:"It does not fire until it is resumed."`

	IfAbsent bool `json:"ifAbsent,omitempty" doc:"A schedule that has the name is left as it is, and returned."`
	ScheduleOptions
}

// ScheduleEdit is a change to a schedule. What it leaves out stays, and "" or 0 gives an option its default again.
type ScheduleEdit struct {
	Body    *string `json:"body,omitempty"`
	Cron    string  `json:"cron,omitempty" doc:"At most one of cron, after, at and follows takes the place of its trigger."`
	After   string  `json:"after,omitempty"`
	At      string  `json:"at,omitempty"`
	Follows string  `json:"follows,omitempty"`
	ScheduleOptions
}

// ScheduleOptions are the optional fields of a schedule. One that is nil is not given.
type ScheduleOptions struct {
	Title     *string `json:"title,omitempty" doc:"One line of plain text for people; at most 200 characters."`
	When      *string `json:"when,omitempty" doc:"How the schedule that it follows must end: succeeded (the default), answered or failed."`
	TimeZone  *string `json:"timeZone,omitempty"`
	Channel   *string `json:"channel,omitempty" doc:"Default: cron:NAME."`
	Trust     *string `json:"trust,omitempty" doc:"operator (the default), participant or public."`
	CreatedBy *string `json:"createdBy,omitempty" doc:"operator (the default), or agent, which rules out operator trust and a check."`

	StartAt  *string `json:"startAt,omitempty" doc:"A cron does not fire before this time or date. @every and a rule count from it."`
	EndAt    *string `json:"endAt,omitempty" doc:"A cron does not fire after this time, or after the end of this date."`
	Count    *int    `json:"count,omitempty" doc:"A cron ends once this many occurrences have posted a wakeup."`
	Calendar *string `json:"calendar,omitempty" doc:"One of the config's calendars. An occurrence on a closed day is skipped."`
	Roll     *string `json:"roll,omitempty" doc:"next or previous: such an occurrence moves to that open day instead."`

	Ephemeral   *bool   `json:"ephemeral,omitempty" doc:"It ends with a restart, or when its conversation is cleared."`
	Fresh       *bool   `json:"fresh,omitempty" doc:"Each turn starts with no history."`
	Model       *string `json:"model,omitempty" doc:"In place of the agent's. Like workdir and worktree, it makes the schedule fresh."`
	Workdir     *string `json:"workdir,omitempty" doc:"An absolute path, in place of the agent's."`
	Worktree    *bool   `json:"worktree,omitempty" doc:"Each run gets a working tree and a branch of its own."`
	Jitter      *string `json:"jitter,omitempty" doc:"A delay. Each occurrence is put off by one stable offset below it."`
	MaxLateness *string `json:"maxLateness,omitempty" doc:"A delay after which a wakeup is recorded as missed."`
	Check       *Check  `json:"check,omitempty"`
	Limits      *Limits `json:"limits,omitempty"`
}

// A Check is a command that decides whether there is a turn.
type Check struct {
	Command     []string `json:"command,omitzero" required:"false" nullable:"false" doc:"A new check needs one. In an edit, [] removes the check."`
	WakeOn      *string  `json:"wakeOn,omitempty" doc:"output (the default) or change."`
	OKExitCodes []int    `json:"okExitCodes,omitzero" required:"false" nullable:"false" doc:"Any other exit is a failure. Default: [0]."`
	Timeout     *string  `json:"timeout,omitempty" doc:"A delay. Default: 1m."`
}

// Limits are a schedule's own. The daily ones apply beside the agent's, and the others replace the agent's.
type Limits struct {
	TurnTimeout  *string  `json:"turnTimeout,omitempty" doc:"A delay."`
	Attempts     *int     `json:"attempts,omitempty"`
	RetryDelay   *string  `json:"retryDelay,omitempty" doc:"A delay."`
	PauseAfter   *int     `json:"pauseAfter,omitempty"`
	TurnsPerDay  *int     `json:"turnsPerDay,omitempty"`
	TokensPerDay *int64   `json:"tokensPerDay,omitempty"`
	USDPerDay    *float64 `json:"usdPerDay,omitempty"`

	ApprovalTimeout *string `json:"approvalTimeout,omitempty" doc:"A delay."`
}

// An Export is the schedules that were added at run time.
type Export struct {
	Files []JobFile `json:"files" nullable:"false" doc:"One for each agent that has any, or else an empty one."`
}

// A JobFile is a list of schedules for an agent's include.
type JobFile struct {
	Agent string   `json:"agent"`
	Text  string   `json:"text" doc:"YAML."`
	Notes []string `json:"notes" nullable:"false" doc:"What the file cannot carry."`
}

// Fired is what came of making a schedule due.
type Fired struct {
	Message int64 `json:"message" doc:"The id of the wakeup; zero if it was skipped."`
	Skipped bool  `json:"skipped" doc:"An earlier wakeup is still waiting."`
	UsedUp  bool  `json:"usedUp" doc:"It was a one-shot, and will not fire at its own time."`
}
