package api

// A Message is an entry of an inbox, and where it stands.
type Message struct {
	ID           int64  `json:"id"`
	Agent        string `json:"agent"`
	Conversation string `json:"conversation"`
	State        string `json:"state" enum:"ready,deferred,paused,running,done,failed,dropped" doc:"A deferred message is held, or awaits a retry. The last three are final."`
	Turn         int64  `json:"turn" doc:"The last turn that it was in, or zero."`
	Retriable    bool   `json:"retriable" doc:"It has failed, or awaits its next attempt, so a retry of its turn queues it at once."`
	Pruned       bool   `json:"pruned,omitempty" doc:"The idempotency key was a repeat, and its message is no longer kept. Only its id and agent are known, and its state is given as done."`
	PostedAt     Time   `json:"postedAt"`

	Source   string `json:"source" enum:"user,wakeup,result"`
	Channel  string `json:"channel"`
	Trust    string `json:"trust" enum:"operator,participant,public"`
	Sender   string `json:"sender,omitempty"`
	Body     string `json:"body"`
	Enclosed string `json:"enclosed,omitempty" doc:"Outside text that came with the body, such as a quoted mail."`
	Files    []File `json:"files,omitempty" nullable:"false"`
	Schedule string `json:"schedule" doc:"The id of the schedule that posted a wakeup."`
	Title    string `json:"title,omitempty" doc:"That schedule's."`
	DueAt    Time   `json:"dueAt"`
}

// Ended reports whether the message has left the inbox.
func (m Message) Ended() bool {
	return m.State == "done" || m.State == "failed" || m.State == "dropped"
}

// Send is a message to post.
type Send struct {
	Body    string `json:"body" doc:"At most 1 MiB."`
	Channel string `json:"channel,omitempty" doc:"Default: cli."`
	Trust   string `json:"trust,omitempty" doc:"operator (the default), participant or public."`
	Steer   bool   `json:"steer,omitempty" doc:"Enter the running turn of its conversation, if the runner can take it."`
}

// A File came with a message, or goes with an answer. GET /v1/files/{id} has its content.
type File struct {
	ID   int64  `json:"id"`
	Name string `json:"name" doc:"It has no folder and no control character."`
	Size int64  `json:"size" doc:"In bytes."`
}
