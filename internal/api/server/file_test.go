package server_test

import (
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

const formRoute = "POST /v1/agents/a/messages/form"

// form returns the body and the header of a form. Each field is NAME=VALUE, or @NAME=CONTENT for a file.
func form(fields ...string) (body, header string) {
	var text strings.Builder
	w := multipart.NewWriter(&text)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		if name, isFile := strings.CutPrefix(name, "@"); isFile {
			must.Get(io.WriteString(must.Get(w.CreateFormFile("file", name)), value))
		} else {
			must.Get(io.WriteString(must.Get(w.CreateFormField(name)), value))
		}
	}
	_ = w.Close()
	return text.String(), "Content-Type: " + w.FormDataContentType()
}

func TestAFileIsPostedOnceAndServedSoThatNoBrowserRunsIt(t *testing.T) {
	r := start(t)
	const page = "<script>alert(1)</script>"
	body, header := form("trust=public", "@../Büro.html="+page)
	m := decode[api.Message](r, formRoute, body, header, "Idempotency-Key: once")
	again := decode[api.Message](r, formRoute, body, header, "Idempotency-Key: once")
	expect.Equal(t, "the files", m.Files, []api.File{{ID: 1, Name: "Büro.html", Size: int64(len(page))}})
	expect.Equal(t, "the repeat", fmt.Sprint(again.ID, again.Trust, again.Files), fmt.Sprint(m.ID, "public", m.Files))

	resp := r.open("GET /v1/files/1", "")
	defer resp.Body.Close()
	expect.Equal(t, "the content", string(must.Get(io.ReadAll(resp.Body))), page)
	expect.Text(t, fmt.Sprint(resp.Header), "Content-Type:[application/octet-stream]", "[attachment; filename*=utf-8''B%C3%BCro.html]", "[nosniff]", "[sandbox;")
	status, _ := r.do("GET /v1/files/2", "")
	expect.Equal(t, "the status for no file", status, http.StatusNotFound)
}

func TestABadFormStoresNothing(t *testing.T) {
	r := start(t)
	for says, fields := range map[string][]string{
		"has no file":        {"body=Hi"},
		"put the files last": {"@a=x", "trust=public"},
		"did you mean":       {"bdy=Hi", "@a=x"},
		"at most 10 files":   strings.Fields(strings.Repeat("@a=x ", wake.MaxFiles+1)),
		"limit of 25 MiB":    {"@a=x", "@b=" + strings.Repeat("x", wake.MaxFileSize+1)},
	} {
		body, header := form(fields...)
		if status, answer := r.do(formRoute, body, header); status/100 != 4 || !strings.Contains(answer, says) {
			t.Errorf("want %q, got %d %s", says, status, answer)
		}
	}
	body, header := form("@a=x", "@b=some text")
	half, _, _ := strings.Cut(body, " text")
	for _, cut := range []string{half, "{}"} {
		if status, answer := r.do(formRoute, cut, header); status != http.StatusUnprocessableEntity {
			t.Errorf("%q got %d %s", cut, status, answer)
		}
	}
	expect.Equal(t, "the first message", decode[api.Message](r, "POST /v1/agents/a/messages", `{"body": "Hi"}`).ID, 1)
}
