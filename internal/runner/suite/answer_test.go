package suite

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/testkit/model"
)

func always(resp model.Response) model.Script {
	return func(context.Context, model.Request) model.Response { return resp }
}

// saying returns a response that has text before its call.
func saying(text string, call model.Response) model.Response {
	call.Text = text
	return call
}

// cause returns the line of an error that goes into an alert.
func cause(err error) string {
	if err == nil {
		return ""
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func answersByTheRule(t *testing.T, r *rig) {
	look, report := saying("Let me look.", r.run("true")[0]), saying("All is well.", wakeMe())
	for _, c := range []struct {
		name  string
		calls []model.Response
		last  model.Response
		want  string
	}{
		{"a sign-off after a booking", []model.Response{look, report}, model.Say("Talk soon."), "All is well.\n\nTalk soon."},
		{"nothing after a booking", []model.Response{look, report}, model.Response{}, "All is well."},
		{"a booking before the work", []model.Response{report, look}, model.Say("Two files."), "Two files."},
		{"nothing after the work", []model.Response{look}, model.Response{}, "Let me look."},
		{"a silence word at the end", []model.Response{report}, model.Say("**no_reply**"), "**no_reply**"},
		{"reasoning in its field", nil, model.Response{Reasoning: "Count them.", Text: "Two."}, "Two."},
		{"reasoning in the text", []model.Response{saying("<think>Book first.</think>", wakeMe())}, model.Say("<think>Count them.</think>Two."), "Two."},
	} {
		if res := r.try(t.Context(), t, plan{prompt: "Report.", calls: c.calls, then: always(c.last)}); res.Answer != c.want || res.err != nil {
			t.Errorf("%s: the turn ended with %q, %v; want %q", c.name, res.Answer, res.err, c.want)
		}
	}
}

func marksACutAnswer(t *testing.T, r *rig) {
	res := r.try(t.Context(), t, plan{prompt: "Go on and on.", then: always(model.Response{Text: "It was a dark and", End: model.AtLimit})})
	if marked := res.Answer == "It was a dark and\n\n"+answer.CutByModel && res.err == nil; marked != r.marksCuts {
		t.Errorf("the turn ended with %q, %v", res.Answer, res.err)
	}
}

// Whether it asks the model again is up to the agent. Half a sentence is never the answer, nor part of it.
func recoversFromABrokenStream(t *testing.T, r *rig) {
	if !r.dropsBroken {
		t.Skip("it does not say which text broke off")
	}
	for _, end := range []model.Ending{model.InError, model.Early} {
		broken := model.Response{Text: "The build is", End: end}
		res := r.try(t.Context(), t, plan{prompt: "Report.", calls: []model.Response{broken}, then: always(model.Say("All is green."))})
		if askedAgain := len(res.requests) > 1; (askedAgain || res.err == nil) && res.Answer != "All is green." {
			t.Errorf("after the ending %d, the turn ended with %q, %v", end, res.Answer, res.err)
		}
	}
}

func failsOnABrokenStream(t *testing.T, r *rig) {
	// Claude Code asks again without a stream, which cannot break in the same way.
	breaks := func(resp model.Response) model.Script {
		return func(_ context.Context, req model.Request) model.Response {
			if !req.Stream {
				return model.Fail(500, model.StreamError)
			}
			return resp
		}
	}
	want := model.StreamError
	if r.name == "gemini" { // which drops the provider's words
		want = "broke off"
	}
	res := r.try(t.Context(), t, plan{prompt: "Report.", then: breaks(model.Response{End: model.InError})})
	if !strings.Contains(cause(res.err), want) {
		t.Errorf("with an error in the stream, the turn ended with %q, %v", res.Answer, res.err)
	}

	report := saying("All is well.", wakeMe())
	res = r.try(t.Context(), t, plan{prompt: "Report.", calls: []model.Response{report}, then: breaks(model.Response{Text: "Talk", End: model.Early})})
	if res.err == nil || errors.Is(res.err, context.DeadlineExceeded) || !strings.HasPrefix(res.Answer, "All is well.") {
		t.Errorf("with a stream that stops, the turn ended with %q, %v", res.Answer, res.err)
	}
}
