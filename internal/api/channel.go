package api

import (
	"fmt"

	"github.com/rouse/rouse/internal/text/words"
)

// A Channel is the health and the backlog of one address.
type Channel struct {
	Channel     string `json:"channel"`
	State       string `json:"state" enum:"ok,failing"`
	Problem     string `json:"problem,omitempty" doc:"Why it is not receiving, or not delivering."`
	Pending     int    `json:"pending" doc:"Deliveries that are still being tried."`
	Undelivered int    `json:"undelivered" doc:"Deliveries that were given up, and can be sent again."`

	Refused       int    `json:"refused,omitempty" doc:"Requests that a webhook has refused since the daemon started."`
	LastRefusedAt Time   `json:"lastRefusedAt,omitzero"`
	LastRefusal   string `json:"lastRefusal,omitempty" doc:"Why the last of those was refused."`
}

// A Delivery is an entry of the outbox.
type Delivery struct {
	ID       string `json:"id"`
	Kind     string `json:"kind" enum:"answer,alert,notice,approval"`
	Agent    string `json:"agent"`
	Turn     int64  `json:"turn"`
	Channel  string `json:"channel"`
	State    string `json:"state" enum:"pending,delivered,undelivered"`
	Attempts int    `json:"attempts"`
	QueuedAt Time   `json:"queuedAt"`
	RetryAt  Time   `json:"retryAt"`
	EndedAt  Time   `json:"endedAt"`
	Error    string `json:"error,omitempty" doc:"Of the last attempt."`
	Text     string `json:"text"`
}

// Summary says in a line where the delivery goes, and how that stands.
func (d Delivery) Summary() string {
	text := fmt.Sprintf("%s to %s: %s", d.Kind, d.Channel, d.State)
	if d.Error != "" {
		text += fmt.Sprintf(", after %s: %s", words.Count(d.Attempts, "attempt"), d.Error)
	}
	return text
}
