package proxy

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"net/textproto"
	"sync"
)

// A recordingConn keeps what is read from it between two requests. Where a request
// has a whole URL, net/http drops its Host header, and only these bytes still have it.
type recordingConn struct {
	net.Conn

	mu     sync.Mutex
	read   []byte
	paused bool
}

func (c *recordingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.paused && len(c.read) < 2*maxHeader {
		c.read = append(c.read, p[:n]...)
	}
	return n, err
}

func (c *recordingConn) CloseWrite() error { return closeWrite(c.Conn) }

// pause returns the Host header of a request that has just been read, and records nothing until resume.
// It misses that of a pipelined request, whose target then gets its own name in the header.
func (c *recordingConn) pause(r *http.Request) (host string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, head, _ := bytes.Cut(c.read, []byte(" "+r.RequestURI+" ")) // the server may have read the method's first letter early
	c.read, c.paused = nil, true
	lines := textproto.NewReader(bufio.NewReader(bytes.NewReader(head)))
	_, _ = lines.ReadLine()
	header, _ := lines.ReadMIMEHeader() // the server has accepted it
	return header.Get("Host")
}

func (c *recordingConn) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.paused = false
}
