package api

// Why explains a schedule, an agent or a turn.
type Why struct {
	ID          string       `json:"id"`
	Standing    string       `json:"standing" doc:"How it stands now, in words."`
	Occurrences []Occurrence `json:"occurrences" nullable:"false" doc:"Oldest first."`
	Usage       Usage        `json:"usage" doc:"Of their turns, each counted once."`
	Chain       *Chain       `json:"chain,omitempty" doc:"The turns that led to it, if the agent booked it."`
	Advice      []string     `json:"advice" nullable:"false" doc:"What to do next."`
}

// An Occurrence is what became of one message or tick, or of a run of them that met the same fate without a turn.
type Occurrence struct {
	At       Time     `json:"at" doc:"When it was due; of a run, the first."`
	LastAt   Time     `json:"lastAt"`
	Count    int      `json:"count"`
	Subject  string   `json:"subject" doc:"A schedule's id, or else what it was in words."`
	Title    string   `json:"title,omitempty" doc:"That schedule's."`
	Fate     string   `json:"fate" enum:"answered,sending,undelivered,silent,gated,failed,retrying,stopped,running,waiting,held,paused,skipped,missed,dropped,resumed,removed"`
	Reason   string   `json:"reason"`
	Notes    []string `json:"notes" nullable:"false" doc:"What else happened to it: holds, earlier attempts, bookings."`
	Turns    []int64  `json:"turns" nullable:"false"`
	Usage    Usage    `json:"usage"`
	Answer   string   `json:"answer" doc:"Its start."`
	Channels []string `json:"channels" nullable:"false" doc:"Where the answer was sent."`
}

// A Chain is turns of which each booked the next.
type Chain struct {
	Links  []Link `json:"links" nullable:"false" doc:"Oldest first. Of a long chain, as many from its start as from its end."`
	Length int    `json:"length"`
	Usage  Usage  `json:"usage"`
	Pruned bool   `json:"pruned" doc:"It began before the oldest turn that is kept."`
}

// A Link is a turn of a chain, and the message that it was taken for.
type Link struct {
	Turn      int64  `json:"turn"`
	StartedAt Time   `json:"startedAt"`
	Source    string `json:"source" enum:"user,wakeup,result"`
	Subject   string `json:"subject"`
	Title     string `json:"title,omitempty" doc:"Of the schedule, if the subject is one."`
	Body      string `json:"body" doc:"Its start."`
}
