package channel

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/rouse/rouse/wake"
)

// RetryAfter reads a wait as a Retry-After header has it, in seconds or as a date, and cuts it to a day. Anything else is zero.
func RetryAfter(text string) time.Duration {
	const maxWait = 24 * time.Hour
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(text); err == nil {
		return min(max(time.Until(at), 0), maxWait)
	}
	return 0
}

// Verdict returns what an error says about another attempt. It is zero if that says nothing.
func Verdict(err error) wake.DeliveryError {
	if verdict, ok := errors.AsType[*wake.DeliveryError](err); ok {
		return *verdict
	}
	return wake.DeliveryError{}
}
