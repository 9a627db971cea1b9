package proxy

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/reach"
)

// A Key is a secret that a process can use, but never sees.
type Key struct {
	Name        string // its variable
	Placeholder string
	Value       func() string // asked for each request
	Hosts       []reach.Pattern

	// Accepts, if set, narrows the addresses at Hosts that get the key. A request
	// that has the placeholder and is for another is refused.
	Accepts func(reach.Target, *url.URL) bool
	// Answer, if set, is offered each request to Hosts first, with its whole URL.
	// It reports whether it has answered, for which it may ask upstream.
	Answer func(w http.ResponseWriter, r *http.Request, upstream http.RoundTripper) bool
}

// keyKind matches the start of a key by which programs tell its kind.
var keyKind = regexp.MustCompile(`^(sk-ant-(api|oat)\d\d-|sk-|gh[pousr]_|github_pat_)`)

// Placeholder returns what stands in for the key in a variable. It is the same after a
// restart or a new key, since programs save it.
func Placeholder(variable, value string) string {
	return keyKind.FindString(value) + "rouse-placeholder-" + variable + "-end"
}

func (p *Proxy) keysFor(t reach.Target) []Key {
	return slices.DeleteFunc(slices.Clone(p.cfg.Keys), func(k Key) bool { return !reach.Match(k.Hosts, t) })
}

// A swap puts the keys that are for a target in a request's header.
type swap struct {
	keys   []Key
	scheme string
	target reach.Target
	url    *url.URL

	refused  bool          // a key is not for this address
	used     []string      // the keys that it put in
	withheld []event.Block // and those that it did not
	encoded  secrets       // the credentials that now hold a key in base64
}

func (p *Proxy) swap(r *http.Request, scheme string, t reach.Target) *swap {
	s := &swap{keys: p.cfg.Keys, scheme: scheme, target: t, url: r.URL}
	for _, values := range r.Header {
		for i, value := range values {
			kind, rest, _ := strings.Cut(value, " ")
			plain, err := base64.StdEncoding.DecodeString(rest)
			if err != nil || !strings.EqualFold(kind, "Basic") {
				values[i] = s.in(value)
			} else if swapped := s.in(string(plain)); swapped != string(plain) {
				rest = base64.StdEncoding.EncodeToString([]byte(swapped))
				values[i], s.encoded = kind+" "+rest, append(s.encoded, []byte(rest))
			}
		}
	}
	return s
}

func (s *swap) in(text string) string {
	for _, k := range s.keys {
		switch {
		case !strings.Contains(text, k.Placeholder):
		case s.scheme != "https" && !s.target.IsLoopback():
			s.withheld = append(s.withheld, event.Block{Kind: event.KeyUnencrypted, Host: configName(s.target), Name: k.Name})
		case !reach.Match(k.Hosts, s.target):
			s.withheld = append(s.withheld, event.Block{Kind: event.KeyElsewhere, Host: configName(s.target), Name: k.Name})
		case k.Accepts != nil && !k.Accepts(s.target, s.url):
			s.refused = true
		default:
			s.used, text = append(s.used, k.Name), strings.ReplaceAll(text, k.Placeholder, k.Value())
		}
	}
	return text
}

// reportWithheld reports the keys that were not put in a request. It is called once that has reached its target.
func (p *Proxy) reportWithheld(s *swap) {
	for _, b := range s.withheld {
		p.cfg.Blocked(b)
	}
}

const (
	minSecret = 6 // a shorter one would be found in any text
	// minHeld is how many of a secret's first bytes, at the end of a chunk, are held back until the next read.
	// A shorter prefix reveals nothing, and occurs by chance so often that it would stall streams.
	minHeld = 4
)

// secrets are what no response may show. Each is overwritten with as many stars,
// so that lengths and frames stay right.
type secrets [][]byte

// secrets returns the keys as they are, and as a URL or some JSON would hold them.
func (p *Proxy) secrets() (all secrets) {
	for _, k := range p.cfg.Keys {
		value := k.Value()
		for _, form := range slices.Compact([]string{value, url.QueryEscape(value), strings.ReplaceAll(value, "/", `\/`)}) {
			if len(form) >= minSecret {
				all = append(all, []byte(form))
			}
		}
	}
	return all
}

func (s secrets) mask(data []byte) {
	for _, secret := range s {
		if bytes.Contains(data, secret) {
			copy(data, bytes.ReplaceAll(data, secret, bytes.Repeat([]byte("*"), len(secret))))
		}
	}
}

func (s secrets) maskText(text string) string {
	data := []byte(text)
	s.mask(data)
	return string(data)
}

func (s secrets) maskHeader(header http.Header) {
	for _, values := range header {
		for i := range values {
			values[i] = s.maskText(values[i])
		}
	}
}

// partialSecret returns the length of the longest suffix of data that is a prefix of a secret.
func (s secrets) partialSecret(data []byte) (longest int) {
	for _, secret := range s {
		for n := min(len(secret)-1, len(data)); n > longest; n-- {
			if bytes.HasSuffix(data, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// A masker masks a stream, also where a secret lies across two reads.
type masker struct {
	in      io.Reader
	secrets secrets

	data        []byte // what may begin a secret, and then what was last read
	sent, ready int    // how much of data has been returned, and how much may be
	err         error
}

func (m *masker) Read(p []byte) (int, error) {
	for m.sent >= m.ready && m.err == nil {
		done := min(m.sent, len(m.data)-m.secrets.partialSecret(m.data))
		var n int
		n, m.err = m.in.Read(p)
		m.data, m.sent = append(slices.Delete(m.data, 0, done), p[:n]...), m.sent-done
		m.secrets.mask(m.data)
		m.ready = len(m.data)
		if partialSecret := m.secrets.partialSecret(m.data); partialSecret >= minHeld && m.err == nil {
			m.ready -= partialSecret
		}
	}
	if m.sent >= m.ready {
		return 0, m.err
	}
	n := copy(p, m.data[m.sent:m.ready])
	m.sent += n
	return n, nil
}
