package pi

import (
	"encoding/json"
	"net/http"
	"regexp"
	"time"

	"github.com/rouse/rouse/internal/runner"
)

// limitStatus is the key under which rouse's extension passes on the headers of a response with the status 429.
const limitStatus = "rouse-limit"

// limitError matches how pi begins its error for a limit. It matches only
// at the start, since the rest of an error may quote a stranger's text.
var limitError = regexp.MustCompile(`^(429\b|\w[\w ]{0,30} \(429\)|You have hit your ChatGPT usage limit|Server requested \d+s retry delay|\{"error":\{"code":429\b)`)

// noteRetryAfter takes the headers of a refusal, as a JSON object.
func (t *tracker) noteRetryAfter(headers string) {
	var fields map[string]string
	_ = json.Unmarshal([]byte(headers), &fields) // without them the time is not known
	header := http.Header{}
	for name, value := range fields {
		header.Set(name, value)
	}
	t.retryAt = runner.RetryAfter(header, time.Now())
}

// failure returns why the last response failed.
func (t *tracker) failure(text string) error {
	said := &runner.AgentError{Text: text, Limited: limitError.MatchString(text)}
	if !said.Limited {
		return said
	}
	return runner.Limit(said, t.retryAt, time.Now())
}
