package openai

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
)

const (
	maxQuote = 240 // bytes of the provider's words in an error's first line
	maxLog   = 4 << 10

	maxNesting = 5 // errors within errors, as gateways pass them on
)

// A kind is what can be done about a failure.
type kind int

const (
	permanent      kind = iota
	temporary           // wait, and try again
	overflow            // shorten the request
	staleReasoning      // send the history without its native parts
	noSuchModel
	notAStream
	outOfTokens
	filtered // by the provider's content filter
)

// A failure is why a request got no usable response.
type failure struct {
	kind          kind
	cause, advice string
	status        int       // zero if the endpoint gave none
	said          string    // the provider's own words, if any
	diagnosed     bool      // those words are of a known fault
	retryAt       time.Time // zero unless it is busy and said until when
	window        int       // in tokens; zero unless an overflow revealed it
}

// Error returns the cause and the next step in one line, and then all that the provider said if that did not fit.
func (f *failure) Error() string {
	text := f.cause
	if f.advice != "" {
		text += "; " + f.advice
	}
	if len(f.said) > maxQuote {
		text += "\n" + f.said
	}
	return text
}

func (e *endpoint) fail(k kind, cause, advice string) *failure {
	return &failure{kind: k, cause: e.base.Host + ": " + e.scrub(cause), advice: advice}
}

func (e *endpoint) scrub(text string) string { return secret.Scrub(words.Valid(text), e.key, e.query) }

// connectionFailure is the failure of a request that got no status.
func (e *endpoint) connectionFailure(err error) *failure {
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	k := temporary // the connection was made, and then lost
	op, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if op != nil && op.Op == "dial" && !op.Temporary() || untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		k = permanent
	}
	return e.fail(k, fmt.Sprintf("no answer (%v)", err), "check that the server is running, and baseUrl")
}

// statusFailure is the failure of a request that got an error's status.
func (e *endpoint) statusFailure(resp *http.Response) *failure {
	if resp.StatusCode < http.StatusBadRequest {
		return e.fail(permanent, fmt.Sprintf("HTTP %d, moved to %s", resp.StatusCode, words.Shorten(e.scrub(resp.Header.Get("Location")), maxQuote)), "correct baseUrl")
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status is cause enough
	c := readProviderError(body)
	c.status = resp.StatusCode
	f := e.reported(fmt.Sprintf("HTTP %d", c.status), c)
	if at := runner.RetryAfter(resp.Header, time.Now()); f.kind == temporary && !at.IsZero() {
		f.retryAt = at
	}
	return f
}

// A providerError is the content of an error response.
type providerError struct {
	message string
	codes   string // such as insufficient_quota
	status  int
}

// readProviderError finds the message in any of the shapes that providers give an error, or else takes all of data for it.
func readProviderError(data []byte) providerError { return readNested(data, maxNesting) }

// readNested looks at most levels deep, since each level can double the work.
func readNested(data []byte, levels int) providerError {
	if levels--; levels < 0 {
		return providerError{message: string(data)}
	}
	var list []json.RawMessage
	if json.Unmarshal(data, &list) == nil && len(list) == 1 { // Gemini
		data = list[0]
	}
	var text string
	if json.Unmarshal(data, &text) == nil {
		return providerError{message: text}
	}
	var in struct {
		Error, Message, Detail json.RawMessage
		Code, Type, Status     any
		Metadata               struct{ Raw json.RawMessage }
	}
	decodeLoosely(data, &in)
	c := providerError{message: string(data)}
	switch {
	case present(in.Error) && (in.Error[0] == '{' || !present(in.Message)):
		c = readNested(in.Error, levels)
	case json.Unmarshal(in.Message, &text) == nil && text != "", json.Unmarshal(in.Detail, &text) == nil && text != "":
		c.message = text
	}
	if present(in.Metadata.Raw) { // OpenRouter quotes the provider behind it
		c.message += ": " + readNested([]byte(readNested(in.Metadata.Raw, levels).message), levels).message
	}
	for _, code := range []any{in.Code, in.Type, in.Status} {
		if code == nil {
			continue
		}
		c.codes += fmt.Sprint(" ", code)
		if n, _ := strconv.Atoi(fmt.Sprint(code)); n >= http.StatusBadRequest && n < 600 {
			c.status = cmp.Or(c.status, n)
		}
	}
	return c
}

const (
	adviceKey     = "check the key in the variable that apiKeyEnv names"
	adviceCredit  = "add credit to the account"
	adviceServer  = "see the server's log or status page"
	adviceShorten = "shorten the message, or use a model with a larger context window"
	adviceTools   = "use a model that supports tools"
	adviceRate    = "check the account's rate limits"
)

// diagnoses go by the provider's words, since one status can mean any of them. The first that matches counts.
var diagnoses = []struct {
	pattern *regexp.Regexp
	kind    kind
	advice  string
}{
	{regexp.MustCompile(`(?i)insufficient[_ ](quota|balance|credits)|credit balance|billing_(error|hard_limit)|requires more credits`), permanent, adviceCredit},
	{regexp.MustCompile(`(?i)api[ _-]?key.{0,12}(not valid|invalid|expired)|(invalid|incorrect|valid)[ _](x-)?api[ _-]?key|authentication_error`), permanent, adviceKey},
	{runner.Overflow, overflow, adviceShorten},
	{regexp.MustCompile(`(?i)invalid_encrypted_content|encrypted content.*could not be|(invalid|corrupted).{0,12}signature|signature is not valid|` +
		`without its required|item with id .* not found`), staleReasoning, ""},
	{wantsResponses, permanent, "set api to responses"},
	{regexp.MustCompile(`(?i)enable-auto-tool-choice|requires --jinja`), permanent, "start the server with those flags"},
	{regexp.MustCompile(`(?i)not support tools|support tool use|(tools?|tool use|(tool|function) calling) (is|are) not (supported|enabled)`), permanent, adviceTools},
	{regexp.MustCompile(`(?i)model_not_found|DeploymentNotFound|invalid[_ ]model|not a valid model|model not exist|model\b.{0,80}(not found|does not exist)`), noSuchModel, "check model"},
	{regexp.MustCompile(`(?i)content_filter|content management policy`), filtered, "reword the prompt"},
}

var (
	temporaryCodes = regexp.MustCompile(`(?i)rate_limit|overloaded|server_error|api_error|unavailable|resource_exhausted`)
	// statedWindow finds the window in the words of OpenAI, vLLM and OpenRouter; Anthropic and Mistral; llama.cpp; and Gemini.
	statedWindow = regexp.MustCompile(`(?i)maximum (?:context|prompt|model) length (?:is|of) (\d+)|(\d+) maximum|context size \((\d+)|tokens allowed \((\d+)`)
)

// reported returns the failure for a provider's error. how says where that came from, such as "HTTP 500".
func (e *endpoint) reported(how string, c providerError) *failure {
	said := abridge(e.scrub(strings.Join(strings.Fields(c.message), " ")), maxLog) // scrubbed before a cut can halve a key
	k, advice, diagnosed := diagnose(c)
	if !diagnosed {
		k, advice = classifyStatus(c)
	}
	if field := e.fieldNamedIn(said); advice == "" && field != "" {
		advice = fmt.Sprintf("check %s under request", field)
	}
	if said != "" {
		how += ` "` + words.Shorten(said, maxQuote) + `"`
	}
	f := e.fail(k, how, advice)
	f.status, f.said, f.diagnosed = c.status, said, diagnosed
	if match := statedWindow.FindStringSubmatch(said); match != nil && k == overflow {
		if n, _ := strconv.Atoi(strings.Join(match[1:], "")); n >= minWindow {
			f.window = n
		}
	}
	// The words of any other error may be those of a prompt or an answer.
	if k == temporary && (c.status == http.StatusTooManyRequests || strings.Contains(c.codes, "rate_limit")) {
		f.retryAt = runner.ResetTime(said, time.Now())
	}
	return f
}

func diagnose(c providerError) (_ kind, advice string, found bool) {
	for _, d := range diagnoses {
		if d.pattern.MatchString(c.message + c.codes) {
			return d.kind, d.advice, true
		}
	}
	return permanent, "", false
}

// classifyStatus classifies an error by its status. Where that is not enough, it gives no advice.
func classifyStatus(c providerError) (_ kind, advice string) {
	switch s := c.status; {
	case s == http.StatusUnauthorized:
		return permanent, adviceKey
	case s == http.StatusForbidden:
		return permanent, adviceKey + ", and that it may use this model"
	case s == http.StatusPaymentRequired:
		return permanent, adviceCredit
	case s == http.StatusNotFound, s == http.StatusMethodNotAllowed:
		return noSuchModel, "check model, and baseUrl, which mostly ends in /v1"
	case s == http.StatusRequestEntityTooLarge:
		return overflow, adviceShorten
	case s == http.StatusTooManyRequests:
		return temporary, adviceRate
	case s == http.StatusRequestTimeout, s >= http.StatusInternalServerError && s != http.StatusNotImplemented, s == 0 && temporaryCodes.MatchString(c.codes):
		return temporary, adviceServer
	}
	return permanent, ""
}

// fieldNamedIn returns the longest of the operator's request fields that text names, if any.
func (e *endpoint) fieldNamedIn(text string) (field string) {
	for name, value := range e.fields {
		if value != nil && len(name) > len(field) && strings.Contains(text, name) {
			field = name
		}
	}
	return field
}

// final returns the error of a request that is given up, which is a limit if the endpoint has refused it for one.
func (f *failure) final() error {
	if f.status != http.StatusTooManyRequests && !f.retryAt.After(time.Now()) {
		return f
	}
	return runner.Limit(f, f.retryAt, time.Now())
}
