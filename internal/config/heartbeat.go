package config

import (
	"net/url"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/secret"
)

// defaultHeartbeatEvery is half of the minute that Uptime Kuma waits by default.
const defaultHeartbeatEvery = 30 * time.Second

// Heartbeat is the dead-man's switch. URL is empty if the file has none.
type Heartbeat struct {
	URL   secret.Text
	Every time.Duration
}

type heartbeatReader struct {
	*Heartbeat
	url, urlEnv file.Value
}

var heartbeatSection = file.Section[*heartbeatReader]{
	Keys: []file.Key[*heartbeatReader]{{
		Name: "url", Shape: file.Text("https://hc-ping.com/UUID"),
		About: "Gets a GET request while the daemon is healthy.",
		Read:  func(r *heartbeatReader, v file.Value) { r.url = v },
	}, {
		Name: "urlEnv", Shape: file.Variable(),
		About: "The variable that holds the URL, in place of url.",
		Read:  func(r *heartbeatReader, v file.Value) { r.urlEnv = v },
	}, {
		Name: "every", Shape: file.Duration(), Synonyms: []string{"interval"},
		About: "The time between two requests." + spanDefault(defaultHeartbeatEvery),
		Read:  func(r *heartbeatReader, v file.Value) { r.Every = max(v.Delay(defaultHeartbeatEvery), time.Second) },
	}},
	Finish: func(r *heartbeatReader, _ file.Fields) { r.readURL() },
}

// readURL keeps the URL as a secret, since whoever has it can make a dead daemon look alive.
func (r *heartbeatReader) readURL() {
	from, text := r.url, r.url.Word()
	switch {
	case r.url.Blank() && r.urlEnv.Blank():
		r.url.Missing("give the URL to ping, or name its variable in urlEnv", r.urlEnv)
		return
	case r.urlEnv.Blank():
	case r.url.Blank():
		from, text = r.urlEnv, strings.TrimSpace(r.urlEnv.Credential(file.StandInURL).Reveal())
	default:
		r.urlEnv.Fault("url is set too, on line %d; keep one of the two", r.url.Line())
	}
	u, err := url.Parse(text)
	if err != nil || !file.IsWeb(u) {
		from.Fault("the URL must start with https:// or http://")
		return
	}
	from.KeepSecret(append(file.Passwords(u), text)...)
	r.URL = secret.New(text)
}

func (r *topReader) readHeartbeat(v file.Value) {
	if v.Given() {
		heartbeatSection.Read(&heartbeatReader{Heartbeat: &r.Heartbeat}, v)
	}
}
