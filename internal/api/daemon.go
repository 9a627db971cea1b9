package api

// Info describes the daemon.
type Info struct {
	Version  string `json:"version"`
	Node     string `json:"node"`
	Config   string `json:"config" doc:"The path of its config file."`
	TimeZone string `json:"timeZone"`
	Now      Time   `json:"now"`
	Web      string `json:"web,omitempty" doc:"The URL of the web page, if the config has listen."`
	Webhooks string `json:"webhooks,omitempty" doc:"The URL under which /hooks/ID is served, if the config has channels.listen."`
}

// Reloaded is what a reload did.
type Reloaded struct {
	Added   []Change `json:"added" nullable:"false"`
	Changed []Change `json:"changed" nullable:"false"`
	Removed []Change `json:"removed" nullable:"false" doc:"These lie dormant, with their state."`
}

// A Change is one thing that a reload added, changed or took away.
type Change struct {
	Kind   string `json:"kind" enum:"setting,agent,schedule"`
	ID     string `json:"id" doc:"For a setting, its key."`
	Detail string `json:"detail,omitempty"`
}

// Stranded lists what waits for a time that was worked out while the clock was ahead.
type Stranded struct {
	Schedules []string `json:"schedules" nullable:"false" doc:"Their ids."`
}

// Health is the answer of a daemon that can work.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// A Fault is the answer of a daemon that cannot work. It has the fields of any other error.
// It names no path or address, since the route needs no token.
type Fault struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"The cause and its remedy, in words."`
	Cause  string `json:"cause,omitempty" enum:"diskFull,diskError,noDescriptors,readOnly,locked,unreachable,damaged,missing" doc:"Left out if it is none of these."`
	Since  Time   `json:"since"`
}

func (f *Fault) Error() string { return f.Detail }

// GetStatus implements [huma.StatusError].
func (f *Fault) GetStatus() int { return f.Status }

// ContentType implements [huma.ContentTypeFilter].
func (*Fault) ContentType(string) string { return "application/problem+json" }

// A Code signs one browser in to the web page.
type Code struct {
	Code string `json:"code"`
}
