package server

import (
	"reflect"
	"slices"
)

// exactFields hold ids, keywords, times and paths, which programs match or send back. They are not scrubbed, since a weak
// password such as "postgres" would garble them. A field with any other name is scrubbed, so a new one cannot leak.
var exactFields = []string{
	"ID", "Name", "Agent", "Schedule", "Schedules", "Subject", "Job", "Conversation", "Channel", "Channels", "SentTo", "Node", "Next", "Code",
	"Kind", "Type", "State", "Status", "Source", "Trust", "CreatedBy", "Lifetime", "Fate", "Cause", "Tool", "Align", "Number", "Runs", "WakeOn",
	"Expression", "Trigger", "Follows", "WaitsFor", "When", "Calendar", "Roll", "TimeZone", "Date", "Day", "KnownUntil",
	"Jitter", "MaxLateness", "Timeout", "TurnTimeout", "RetryDelay", "ApprovalTimeout",
	"Model", "Workdir", "Path", "Repository", "Branch", "File", "BodyFile", "Config", "Version", "Web", "Webhooks",
}

// scrubbed returns a copy of a response in which scrub has replaced each text.
func scrubbed[T any](response T, scrub func(string) string) T {
	scrubValue(reflect.ValueOf(&response).Elem(), false, scrub)
	return response
}

// scrubValue copies each slice and pointer before it changes anything there, since the engine may still use the original.
func scrubValue(v reflect.Value, exact bool, scrub func(string) string) {
	switch kind := v.Kind(); {
	case !v.CanSet(), v.IsZero():
	case kind == reflect.String && !exact:
		v.SetString(scrub(v.String()))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			scrubValue(value, slices.Contains(exactFields, field.Name), scrub)
		}
	case kind == reflect.Pointer:
		clone := reflect.New(v.Type().Elem())
		clone.Elem().Set(v.Elem())
		v.Set(clone)
		scrubValue(clone.Elem(), exact, scrub)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			scrubValue(v.Index(i), exact, scrub)
		}
	}
}
