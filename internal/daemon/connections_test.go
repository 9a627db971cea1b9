package daemon

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

func TestStalledConnectionsAreBoundedAndKeepNobodyOut(t *testing.T) {
	p := must.Get((*port)(nil).rebind("listen", "127.0.0.1:0"))
	p.serve(http.NotFoundHandler(), maxHookHeader, slog.New(slog.DiscardHandler), func(error) {})
	defer p.closeUnless(nil)
	var first net.Conn
	for i := range maxConnections {
		conn := must.Get(net.Dial("tcp", p.listener.Addr().String()))
		defer conn.Close()
		if i == 0 {
			first = conn
		}
		must.Get(io.WriteString(conn, "POST /hooks/a HTTP/1.1\r\nHost: "))
	}

	resp, err := http.DefaultClient.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, p.url(), nil)))
	must.Do(t, err)
	defer resp.Body.Close()

	expect.Equal(t, "the newcomer's status", resp.StatusCode, http.StatusNotFound)
	must.Do(t, first.SetReadDeadline(time.Now().Add(headerTimeout/2)))
	if _, err := first.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the oldest connection is still open")
	}
}
