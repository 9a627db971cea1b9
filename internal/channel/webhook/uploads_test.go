package webhook_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

func TestStalledUploadsHoldLittleAndKeepNobodyOut(t *testing.T) {
	const stalled, fit = 200, 32
	in := serve()
	server := httptest.NewServer(&in.handler)
	t.Cleanup(server.Close)
	body := strings.Repeat("x", wake.MaxBody)
	held := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := held()

	cutOff := make(chan struct{}, stalled)
	for range stalled {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		must.Do(t, err)
		defer conn.Close()
		fmt.Fprintf(conn, "POST /hooks/gh HTTP/1.1\r\nHost: rouse\r\nContent-Length: %d\r\n\r\n", len(body))
		_, _ = io.WriteString(conn, body[1:]) // it may be cut off meanwhile
		go func() {
			_, _ = bufio.NewReader(conn).ReadString('\n')
			cutOff <- struct{}{}
		}()
	}
	for range stalled - fit {
		<-cutOff
	}
	if grown := (held() - before) >> 20; grown > 48 || len(cutOff) == fit {
		t.Errorf("the uploads hold %d MiB, and %d of the last %d have ended", grown, len(cutOff), fit)
	}

	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/hooks/gh", strings.NewReader(body))
	must.Do(t, err)
	r.Header = github("gh", "1", "push", body).Header
	response, err := server.Client().Do(r)
	must.Do(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted || in.got[0].Message.Body != body {
		t.Errorf("a real sender got %s", response.Status)
	}
}

// Whatever else a request holds, only the holder of the secret gets a body stored.
func FuzzOnlyASignedBodyIsStored(f *testing.F) {
	f.Add(`{"type": "build"}`, "push", "v1,AAAA sha256=00")
	f.Add("payload=%7B%7D&x=%", "\xff\x00", "")
	f.Fuzz(func(t *testing.T, body, event, forged string) {
		in := serve()
		for _, r := range []*http.Request{standard("std", "1", 0, body), github("gh", "1", event, body)} {
			r.Header.Set("webhook-signature", forged)
			r.Header.Set("X-Hub-Signature-256", forged)
			in.post(t, r, http.StatusUnauthorized)
		}
		for _, r := range []*http.Request{standard("std", "1", 0, body), github("gh", "1", event, body)} {
			r.Body = io.NopCloser(strings.NewReader(body + forged + "x"))
			in.post(t, r, http.StatusUnauthorized)
		}
		in.wantStored(t, 0)
		in.post(t, standard("std", "1", 0, body), http.StatusAccepted)
		in.post(t, github("gh", "1", event, body), http.StatusAccepted)
		if in.got[0].Message.Body != body {
			t.Errorf("stored %q", in.got[0].Message.Body)
		}
	})
}
