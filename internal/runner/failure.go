package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// An error's first line goes into an alert, and its other lines stay in the turn's record.
const (
	maxCause   = 250     // bytes of an agent's words on the first line, which leaves room for advice
	maxDetail  = 4 << 10 // bytes of them on the other lines
	maxNesting = 4       // errors within errors, as gateways wrap them
)

var (
	// ErrKey matches a failure that a key or a sign-in would put right.
	ErrKey = errors.New("no valid key")
	// ErrNoRoom is the failure of a turn whose model reached its token limit with nothing said.
	ErrNoRoom = errors.New("the model reached its token limit before it wrote an answer; " +
		"if the context is full, start afresh with `rouse clear`")
)

// Overflow matches the words in which providers and agents refuse a prompt for its length.
var Overflow = regexp.MustCompile(`(?i)(prompt|input) (is )?too long|request[ _](entity )?too[ _]large|` +
	`maximum (context|prompt|model) length|context[ _](size|length|window)[ _](has been |is )?exceeded|` +
	`(exceed\w*|(longer|greater) than|out of room in) (the )?(\w+('s)? ){0,2}context (window|size|length|limit)|` +
	`input token count.*exceeds|reduce the length of the messages|exceeded model token limit|ContextOverflowError`)

var (
	aboutKey   = regexp.MustCompile(`(?i)\b401\b|api.?key|unauthori[sz]ed|authenticat|/login`)
	namesError = regexp.MustCompile(`(?i)^(\S*(error|exception)\b[^:]{0,40}|panic|fatal[^:]{0,20}):`)
)

// An AgentError is a failure in the agent's own words.
type AgentError struct {
	Text    string
	Keyless bool // the agent's protocol says that it wants a key
	Limited bool // it says that the provider has refused it for a limit
}

// Error returns the cause in one line, and then the agent's words if they say more.
func (e *AgentError) Error() string {
	text := strings.TrimSpace(e.Text)
	line, _, _ := strings.Cut(withoutJSON(text, maxNesting), "\n")
	if line = cutBetweenWords(strings.TrimSpace(line), maxCause); line == text {
		return line
	}
	return line + "\n" + cutBetweenWords(text, maxDetail)
}

// Is finds [ErrKey] and [wake.ErrTooLong] in the words too, since a provider's refusal is mostly passed on as text.
func (e *AgentError) Is(target error) bool {
	tooLong := Overflow.MatchString(e.Text)
	return target == wake.ErrTooLong && tooLong || target == ErrKey && (e.Keyless || !tooLong && !e.Limited && aboutKey.MatchString(e.Text))
}

// withoutJSON replaces a JSON object in text, and what follows it, by the message that the object holds.
func withoutJSON(text string, depth int) string {
	at := strings.IndexByte(text, '{')
	if at < 0 || depth == 0 {
		return text
	}
	var body struct {
		Message, Details string
		Error            json.RawMessage
	}
	err := json.NewDecoder(strings.NewReader(text[at:])).Decode(&body)
	if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !otherShape {
		return text
	}
	var inner string
	if json.Unmarshal(body.Error, &inner) != nil {
		inner = string(body.Error)
	}
	before, message := strings.TrimRight(text[:at], " \n["), withoutJSON(cmp.Or(body.Message, body.Details, inner), depth-1)
	if strings.Contains(before, message) {
		return cmp.Or(before, text)
	}
	return strings.TrimSpace(before + " " + message)
}

// cutBetweenWords cuts between words, since half a secret would not be redacted.
func cutBetweenWords(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := words.Prefix(text, limit)
	return kept[:max(strings.LastIndexAny(kept, " \n\""), 0)] + "…"
}

// Explain returns err with its cause and what to do about it on the first line.
// The agent's last error lines follow.
func (p Program) Explain(err error, stderr *process.Tail) error {
	log := strings.TrimSpace(stderr.String())
	if _, exited := errors.AsType[*process.ExitError](err); exited && log != "" {
		err = addToCause(err, ": "+cutBetweenWords(likelyCause(log), maxCause))
	}
	if err = p.Advise(err); log == "" {
		return err
	}
	return fmt.Errorf("%w\nIts last error lines:\n%s", err, stderr.Marked(log))
}

// likelyCause returns the line of a log that is likeliest to say why its program ended:
// the last that names an error, or else the last that is not indented, as stack frames are.
func likelyCause(log string) (found string) {
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if namesError.MatchString(line) {
			return strings.TrimSpace(line)
		}
		if found == "" && strings.TrimLeft(line, " \t") == line {
			found = strings.TrimSpace(line)
		}
	}
	return found
}

// Advise adds what to do about a missing program or key: an agent's own advice
// is for its terminal interface. Any other error is returned as it is.
func (p Program) Advise(err error) error {
	switch {
	case errors.Is(err, process.ErrNotFound) && p.Package != "":
		return addToCause(err, fmt.Sprintf("; install it with `%s`", p.Install()))
	case !errors.Is(err, ErrKey):
		return err
	case len(p.KeyVariables) == 0:
		return addToCause(err, "; give the agent a valid API key with envFrom")
	default:
		return addToCause(err, fmt.Sprintf("; give the agent a valid API key with envFrom, such as %s, or sign in with `rouse login`", p.KeyVariables[0]))
	}
}

// A rewordedError has its own text, and wraps another error.
type rewordedError struct {
	text string
	err  error
}

func (r rewordedError) Error() string { return r.text }
func (r rewordedError) Unwrap() error { return r.err }

// addToCause returns err with more at the end of its first line.
func addToCause(err error, more string) error {
	cause, log, _ := strings.Cut(err.Error(), "\n")
	return rewordedError{strings.TrimSpace(strings.TrimRight(cause, ". ") + more + "\n" + log), err}
}
