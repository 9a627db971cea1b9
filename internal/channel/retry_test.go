package channel_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/testkit/expect"
)

func TestAWaitIsReadInSecondsOrAsADateAndCutToADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for text, want := range map[string]time.Duration{
			"1.5": 1500 * time.Millisecond, "1e99": 24 * time.Hour, "-1": 0, "NaN": 0, "soon": 0, "": 0,
			in(time.Hour): time.Hour, in(48 * time.Hour): 24 * time.Hour, in(-time.Hour): 0,
		} {
			expect.Equal(t, text, channel.RetryAfter(text), want)
		}
	})
}
