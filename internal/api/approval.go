package api

import "fmt"

// An Approval is a call that a turn has put to the operator.
type Approval struct {
	ID           int64  `json:"id"`
	Agent        string `json:"agent"`
	Tool         string `json:"tool"`
	Input        string `json:"input" doc:"The call's whole input, without secrets, and with each hidden character escaped as in JSON. It is outside text."`
	Turn         int64  `json:"turn"`
	Job          string `json:"job,omitempty" doc:"The id of the schedule that began the turn or its chain."`
	Conversation string `json:"conversation"`
	Trust        string `json:"trust" enum:"operator,participant,public" doc:"Of the least trusted person who began the turn or its chain."`
	State        string `json:"state" enum:"open,approved,denied,expired,abandoned" doc:"It is abandoned if its turn has ended, or no longer wants the call."`
	Always       bool   `json:"always" doc:"It also approves each later time that its job, or else its conversation, makes this exact call."`
	AskedAt      Time   `json:"askedAt"`
	ExpiresAt    Time   `json:"expiresAt" doc:"When it is denied, if it is still open."`
}

// Approve allows a call.
type Approve struct {
	Always bool `json:"always,omitempty" doc:"Also each later time that this job makes this exact call."`
}

// Outcome words the answer that was just given to a request. wantedAlways tells that it was to be approved for always.
func (r Approval) Outcome(wantedAlways bool) string {
	switch {
	case r.State == "denied":
		return "Denied. The turn goes on without the call."
	case r.Always:
		return fmt.Sprintf("Approved for always. `rouse approvals revoke %d` ends that.", r.ID)
	case wantedAlways:
		return "Approved this once, since its job is over."
	}
	return "Approved."
}
