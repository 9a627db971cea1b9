package api

// An Agent is the state of one agent.
type Agent struct {
	ID          string `json:"id"`
	TimeZone    string `json:"timeZone,omitempty" doc:"Its own, if it has one."`
	State       string `json:"state" enum:"idle,running,waiting,held,paused" doc:"A waiting agent has messages that wait for a free slot or a retry."`
	Paused      bool   `json:"paused" doc:"It starts no turn, though one may still be running."`
	PausedUntil Time   `json:"pausedUntil" doc:"When its pause ends by itself."`
	Queued      int    `json:"queued" doc:"Messages that wait, held ones included."`
	Held        int    `json:"held" doc:"Messages that wait for a limit or quiet hours."`
	Failed      int    `json:"failed" doc:"Messages that are out of attempts, and can be retried."`
	NextAt      Time   `json:"nextAt" doc:"When its next schedule fires."`
	RetryAt     Time   `json:"retryAt" doc:"When the first message that is held or awaits a retry is ready."`

	Approvals []int64 `json:"approvals,omitempty" doc:"The ids of its requests that wait for the operator."`

	Hold    *Hold         `json:"hold,omitempty" doc:"Set while it can start no turn at all, as at a provider's limit. Resuming the agent ends it."`
	Holds   []Hold        `json:"holds,omitempty" nullable:"false" doc:"The other holds, which keep only some of its messages waiting. The first ends first."`
	Turn    *RunningTurn  `json:"turn,omitempty" doc:"The oldest of its turns."`
	Turns   []RunningTurn `json:"turns,omitempty" doc:"All the turns that it is in, oldest first."`
	Workers []Worker      `json:"workers" nullable:"false"`
	Today   Spend         `json:"today"`
	Limits  Spend         `json:"limits" doc:"The daily limits; zero for none."`
}

// A Hold is one cause for which an agent's messages wait.
type Hold struct {
	Kind     string `json:"kind" doc:"Such as quiet, limit or provider."`
	Count    int    `json:"count" doc:"How many messages wait for it."`
	Until    Time   `json:"until" doc:"When the first of them is tried again."`
	Schedule string `json:"schedule,omitempty" doc:"The id of the schedule, if the limit is that schedule's own."`
	Reason   string `json:"reason"`
}

// A RunningTurn is a turn that an agent is in.
type RunningTurn struct {
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	Fresh        bool   `json:"fresh,omitempty" doc:"It runs in a context of its own, so no message steers it."`
	StartedAt    Time   `json:"startedAt"`
}

// A Worker is a running command that an agent has spawned.
type Worker struct {
	Name         string `json:"name"`
	Command      string `json:"command"`
	Conversation string `json:"conversation"`
	StartedAt    Time   `json:"startedAt"`
}

// Spend is what is used in one local day.
type Spend struct {
	Turns   int     `json:"turns"`
	Wakeups int     `json:"wakeups" doc:"Turns that only the agent's own bookings started."`
	Tokens  int64   `json:"tokens"`
	USD     float64 `json:"usd"`
}

// Stopped is what a stop has ended.
type Stopped struct {
	Turn    int64   `json:"turn" doc:"The oldest of the turns, or zero if none was running."`
	Turns   []int64 `json:"turns,omitempty"`
	Workers int     `json:"workers"`
}

// Erased is an agent of which nothing is left.
type Erased struct {
	ID       string `json:"id"`
	InConfig bool   `json:"inConfig" doc:"The config still has it, so it has begun anew."`
}

// A Conversation names one of an agent's conversations.
type Conversation struct {
	Conversation string `json:"conversation"`
}

// Cleared is a conversation that starts afresh.
type Cleared struct {
	Conversation string     `json:"conversation"`
	Dropped      []Schedule `json:"dropped,omitempty" doc:"The appointments and ephemeral schedules that went with it."`
}

// Clear asks for a conversation to start afresh.
type Clear struct {
	Channel string `json:"channel,omitempty" doc:"A channel of the conversation, or its name; default: cli."`
}

// Fork asks for a copy of a conversation.
type Fork struct {
	Name    string `json:"name" doc:"The copy becomes chat:NAME."`
	Channel string `json:"channel,omitempty" doc:"A channel of the conversation to copy; default: cli."`
}
