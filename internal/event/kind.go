package event

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
)

// A kind gives a fact the name under which it is stored, and its public type.
type kind struct {
	name   string
	public Type
	zero   Fact
}

var kinds = []kind{
	{"received", TypeReceived, Received{}},
	{"fired", TypeFired, Fired{}},
	{"overlapped", TypeSkipped, Overlapped{}},
	{"leftToOldID", TypeSkipped, LeftToOldID{}},
	{"closed", TypeSkipped, Closed{}},
	{"notFollowed", TypeSkipped, NotFollowed{}},
	{"alreadyFired", TypeSkipped, AlreadyFired{}},
	{"yieldedToRetry", TypeSkipped, YieldedToRetry{}},
	{"collapsed", TypeMissed, Collapsed{}},
	{"tooLate", TypeMissed, TooLate{}},
	{"neverAhead", TypeMissed, NeverAhead{}},
	{"hold", TypeHeld, Hold{}},
	{"jobHalted", TypeHeld, JobHalted{}},
	{"unheard", TypeHeld, Unheard{}},
	{"declined", TypeGated, Declined{}},
	{"rejected", TypeDropped, Rejected{}},
	{"turnedAway", TypeDropped, TurnedAway{}},
	{"dropped", TypeDropped, Dropped{}},
	{"orphaned", TypeDropped, Orphaned{}},
	{"dismissed", TypeDropped, Dismissed{}},
	{"notRetried", TypeDropped, NotRetried{}},
	{"started", TypeStarted, Started{}},
	{"steered", TypeSteered, Steered{}},
	{"ended", TypeEnded, Ended{}},
	{"gaveUp", TypeFailed, GaveUp{}},
	{"requeued", TypeRetried, Requeued{}},
	{"resent", TypeRetried, Resent{}},
	{"called", TypeTool, Called{}},
	{"refused", TypeRefused, Refused{}},
	{"blocked", TypeRefused, Blocked{}},
	{"voided", TypeRefused, Voided{}},
	{"asked", TypeApproval, Asked{}},
	{"decided", TypeApproval, Decided{}},
	{"preapproved", TypeApproval, Preapproved{}},
	{"revoked", TypeApproval, Revoked{}},
	{"lateDecision", TypeApproval, LateDecision{}},
	{"scheduled", TypeScheduled, Scheduled{}},
	{"edited", TypeScheduled, Edited{}},
	{"replaced", TypeScheduled, Replaced{}},
	{"amended", TypeScheduled, Amended{}},
	{"adopted", TypeScheduled, Adopted{}},
	{"renamed", TypeScheduled, Renamed{}},
	{"returned", TypeScheduled, Returned{}},
	{"withdrawn", TypeUnscheduled, Withdrawn{}},
	{"resynced", TypeScheduled, Resynced{}},
	{"rezoned", TypeScheduled, Rezoned{}},
	{"unscheduled", TypeUnscheduled, Unscheduled{}},
	{"finished", TypeUnscheduled, Finished{}},
	{"schedulePaused", TypePaused, SchedulePaused{}},
	{"agentPaused", TypePaused, AgentPaused{}},
	{"resumed", TypeResumed, Resumed{}},
	{"workerStarted", TypeWorker, WorkerStarted{}},
	{"workerEnded", TypeWorker, WorkerEnded{}},
	{"workerKilled", TypeWorker, WorkerKilled{}},
	{"cleared", TypeCleared, Cleared{}},
	{"openedToGuests", TypeCleared, OpenedToGuests{}},
	{"forked", TypeForked, Forked{}},
	{"delivered", TypeDelivered, Delivered{}},
	{"undelivered", TypeUndelivered, Undelivered{}},
	{"discarded", TypeDropped, Discarded{}},
	{"erased", TypeNotice, Erased{}},
	{"obeyed", TypeNotice, Obeyed{}},
	{"moved", TypeNotice, Moved{}},
	{"rerouted", TypeNotice, Rerouted{}},
	{"remarked", TypeNotice, Remarked{}},
	{"failedNotice", TypeNotice, FailedNotice{}},
	{"limitNotice", TypeNotice, LimitNotice{}},
	{"heldNotice", TypeNotice, HeldNotice{}},
	{"lostBookingNotice", TypeNotice, LostBookingNotice{}},
	{"leftNotice", TypeNotice, LeftNotice{}},
	{"failedAlert", TypeAlert, FailedAlert{}},
	{"pausedAlert", TypeAlert, PausedAlert{}},
	{"limitAlert", TypeAlert, LimitAlert{}},
	{"heldAlert", TypeAlert, HeldAlert{}},
	{"lostBookingAlert", TypeAlert, LostBookingAlert{}},
	{"clockAlert", TypeAlert, ClockAlert{}},
	{"setAsideAlert", TypeAlert, SetAsideAlert{}},
	{"leftAlert", TypeAlert, LeftAlert{}},
	{"unheardAlert", TypeAlert, UnheardAlert{}},
	{"sendingAlert", TypeAlert, SendingAlert{}},
	{"undeliveredAlert", TypeAlert, UndeliveredAlert{}},
	{"receivingAlert", TypeAlert, ReceivingAlert{}},
	{"hostAlert", TypeAlert, HostAlert{}},
	{"hostRecovered", TypeNotice, HostRecovered{}},
	{"frozenAlert", TypeAlert, FrozenAlert{}},
	{"storeLostAlert", TypeAlert, StoreLostAlert{}},
	{"backupAlert", TypeAlert, BackupAlert{}},
}

var kindByName, kindByType = indexKinds()

func indexKinds() (map[string]kind, map[reflect.Type]kind) {
	byName, byType := map[string]kind{}, map[reflect.Type]kind{}
	for _, k := range kinds {
		byName[k.name], byType[reflect.TypeOf(k.zero)] = k, k
	}
	return byName, byType
}

// These bound each text of a fact, in bytes.
const (
	maxExcerpt = 200
	maxText    = 4000
)

// New returns the event for a fact. Each text in the fact is scrubbed of the
// secrets before it is cut to size, so that no cut leaves half a secret.
func New(at time.Time, about Subject, f Fact, secrets []secret.Text) Event {
	clean := reflect.New(reflect.TypeOf(f))
	clean.Elem().Set(reflect.ValueOf(f))
	words.EditStrings(clean.Interface(), func(field reflect.Value) {
		text := secret.Scrub(field.String(), secrets...)
		switch field.Addr().Interface().(type) {
		case *Status, *Cause, *HostCause, *FailureKind, *HoldKind, *BlockKind, *Scope, *Verdict:
			return // code compares these constants, and scrubbing a short secret could change one
		case *Excerpt:
			text = Excerpt(text).Short()
		}
		field.SetString(words.Valid(words.Shorten(text, maxText)))
	})
	f = clean.Elem().Interface().(Fact)
	return Event{Time: at, Type: kindByType[reflect.TypeOf(f)].public, Subject: about, Fact: f, Text: f.words()}
}

// Kind returns the name under which a fact is stored, beside its JSON.
func Kind(f Fact) string { return kindByType[reflect.TypeOf(f)].name }

// Decode returns the fact that is stored under a kind's name.
func Decode(name, detail string) (Fact, error) {
	k, ok := kindByName[name]
	if !ok {
		return nil, fmt.Errorf("an event has the unknown kind %q", name)
	}
	fact := reflect.New(reflect.TypeOf(k.zero))
	if detail != "" {
		if err := json.Unmarshal([]byte(detail), fact.Interface()); err != nil {
			return nil, fmt.Errorf("an event of the kind %q: %w", name, err)
		}
	}
	return fact.Elem().Interface().(Fact), nil
}
