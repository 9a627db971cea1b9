package event

import (
	"fmt"
	"time"
)

// The notices, which are for whoever waits on a channel. They hold nothing private.
type (
	// FailedNotice says that a message gets no answer.
	FailedNotice struct {
		Agent   string
		TooLong bool
	}
	// LimitNotice says until when a message waits.
	LimitNotice struct {
		Agent    string
		Until    Time
		OnGuests bool `json:",omitempty"`
	}
	// HeldNotice says when to expect the answer of an agent that is held.
	HeldNotice struct {
		Agent   string
		Kind    HoldKind
		Until   Time
		Probing bool
	}
	// LostBookingNotice says that a booking which the agent may have promised was refused after all.
	LostBookingNotice struct{ Agent string }
	// LeftNotice says that the agent is out of service.
	LeftNotice struct{ Agent string }
)

func (f FailedNotice) words() string {
	if f.TooLong {
		return f.Agent + " could not do this, since it is too long for the model to read. Please send less at a time."
	}
	return f.Agent + " could not do this, and has stopped trying."
}

func (f LimitNotice) words() string {
	if f.OnGuests {
		return fmt.Sprintf("%s has reached its limit for this conversation. This waits until %s.", f.Agent, f.Until)
	}
	return fmt.Sprintf("%s has reached a daily limit. This waits until %s.", f.Agent, f.Until)
}

func (f HeldNotice) words() string {
	if f.Probing {
		return fmt.Sprintf("%s has reached a usage limit. This is kept, and tried again from %s until it goes through.", f.Agent, f.Until)
	}
	return fmt.Sprintf("%s has reached a usage limit. This is kept: expect an answer after %s.", f.Agent, f.Until)
}

func (f LostBookingNotice) words() string {
	return "Something that " + f.Agent + " has just booked was refused, and will not happen."
}

func (f LeftNotice) words() string {
	return f.Agent + " is out of service. This waits until it is back."
}

// A Line is a text that rouse itself sends to a channel. Code and Until are those of a [wake.Delivery].
type Line struct {
	Text  string
	Code  string
	Until time.Time
}

// A Notice is a fact for whoever waits on a channel.
type Notice interface {
	Fact
	// code returns what a program needs to word the notice itself. until is zero if no end is known.
	code() (code string, until Time)
}

// LineOf returns a notice as it is sent. text is its words, without the secrets.
func LineOf(n Notice, text string) Line {
	code, until := n.code()
	line := Line{Text: text, Code: code}
	if until != (Time{}) {
		line.Until = until.Time().UTC()
	}
	return line
}

func (f FailedNotice) code() (string, Time) {
	if f.TooLong {
		return "tooLong", Time{}
	}
	return "failed", Time{}
}

func (f HeldNotice) code() (string, Time) {
	if f.Probing {
		return "held", Time{}
	}
	return "held", f.Until
}

func (f LimitNotice) code() (string, Time)     { return "limit", f.Until }
func (LostBookingNotice) code() (string, Time) { return "lostBooking", Time{} }
func (LeftNotice) code() (string, Time)        { return "removed", Time{} }
