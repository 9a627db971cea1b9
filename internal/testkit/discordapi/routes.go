package discordapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An Error is a refusal by the API. One with no Message comes from what stands in front of it, as a page.
type Error struct {
	Status, Code int
	Message      string
	RetryAfter   time.Duration
	Global       bool
}

// RateLimit returns the refusal of a bot that must wait.
func RateLimit(wait time.Duration) *Error {
	return &Error{Status: http.StatusTooManyRequests, Message: "You are being rate limited.", RetryAfter: wait}
}

var errForm = &Error{Status: http.StatusBadRequest, Code: 50035, Message: "Invalid Form Body"}

type request struct {
	*http.Request
	body   []byte
	answer http.Header
}

func (r *request) decode(into any) *Error {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || json.Unmarshal(r.body, into) != nil {
		return errForm
	}
	return nil
}

// A route is called with the lock held. For a nil result, the answer is empty.
type route func(*request) (any, *Error)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /gateway/", s.serveGateway)
	mux.HandleFunc("GET /resume/", s.serveGateway)
	mux.HandleFunc("GET /gateway", s.serveGateway)
	mux.HandleFunc("GET /resume", s.serveGateway)
	mux.HandleFunc("GET /attachments/{id}/{name}", s.download)
	mux.Handle("/", s.serve(func(*request) (any, *Error) {
		return nil, &Error{Status: http.StatusNotFound, Message: "404: Not Found"}
	}))
	get := func(result func() any) route { return func(*request) (any, *Error) { return result(), nil } }
	for pattern, serve := range map[string]route{
		"GET /gateway/bot":                          get(s.gatewayBot),
		"GET /applications/@me":                     get(s.application),
		"GET /applications/" + BotID + "/commands":  get(s.commands),
		"POST /applications/" + BotID + "/commands": s.addCommand,
		"GET /users/@me":                            get(func() any { return person(BotID) }),
		"GET /users/@me/guilds":                     get(s.guilds),
		"POST /users/@me/channels":                  s.openDirect,

		"GET /guilds/" + GuildID + "/roles":            get(func() any { return s.roles() }),
		"GET /guilds/" + GuildID + "/members/" + BotID: get(func() any { return member(BotID) }),
		"GET /guilds/" + GuildID + "/threads/active":   get(func() any { return Object{"threads": s.activeThreads(), "members": []Object{}} }),

		"GET /channels/{channel}":                                    s.inChannel(func(_ *request, c *Channel) (any, *Error) { return c.object(), nil }),
		"GET /channels/{channel}/messages":                           s.inChannel(s.history),
		"POST /channels/{channel}/messages":                          s.inChannel(s.post),
		"GET /channels/{channel}/messages/{message}":                 s.inChannel(s.oneMessage),
		"PATCH /channels/{channel}/messages/{message}":               s.inChannel(s.editMessage),
		"POST /channels/{channel}/typing":                            s.inChannel(s.showTyping),
		"GET /channels/{channel}/threads/archived/public":            s.inChannel(s.archivedThreads(PublicThread)),
		"GET /channels/{channel}/users/@me/threads/archived/private": s.inChannel(s.archivedThreads(PrivateThread)),

		"POST /interactions/{interaction}/{token}/callback": s.callback,
	} {
		mux.Handle(strings.Replace(pattern, " ", " /api/v10", 1), s.serve(serve))
	}
	return mux
}

var botAgent = regexp.MustCompile(`^DiscordBot \(\S+, \S+\)`)

func (s *Server) serve(serve route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		var encoded []byte
		var refused *Error
		s.mu.Change(func() {
			var result any
			switch {
			case !botAgent.MatchString(r.UserAgent()):
				refused = &Error{Status: http.StatusForbidden, Code: 40333, Message: "internal network error"}
			case r.PathValue("token") == "" && (r.Header.Get("Authorization") != "Bot "+Token || s.settings.Revoked):
				refused = &Error{Status: http.StatusUnauthorized, Message: "401: Unauthorized"}
			default:
				result, refused = serve(&request{r, body, w.Header()})
			}
			if result != nil {
				encoded, _ = json.Marshal(result) // it holds only plain values
			}
			if refused != nil && refused.Status == http.StatusTooManyRequests {
				s.counts.Limited++
			}
		})
		switch {
		case refused != nil:
			refused.write(w)
		case encoded == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(encoded) // the bot may have gone
		}
	}
}

func (e *Error) write(w http.ResponseWriter) {
	body := Object{"code": e.Code, "message": e.Message}
	if e.RetryAfter > 0 {
		body = Object{"message": e.Message, "retry_after": e.RetryAfter.Seconds(), "global": e.Global}
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(e.RetryAfter.Seconds())))
	}
	if e.Global {
		w.Header().Set("X-RateLimit-Global", "true")
	}
	if e.Message == "" {
		http.Error(w, "<html>Cloudflare</html>", e.Status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(body) // the bot may have gone
}

func (s *Server) gatewayBot() any {
	return Object{
		"url": s.gatewayURL("/gateway"), "shards": 1,
		"session_start_limit": Object{"total": 1000, "remaining": s.settings.StartsLeft, "reset_after": (4 * time.Hour).Milliseconds(), "max_concurrency": 1},
	}
}

func (s *Server) flags() int {
	const messageContentLimited = 1 << 19
	if s.settings.MessageContent {
		return messageContentLimited
	}
	return 0
}

func (s *Server) application() any {
	app := Object{"id": BotID, "name": "Local", "icon": nil, "description": "", "flags": s.flags(), "bot": person(BotID), "interactions_endpoint_url": nil}
	if s.settings.Endpoint != "" {
		app["interactions_endpoint_url"] = s.settings.Endpoint
	}
	return app
}

func (s *Server) guilds() any {
	if !s.settings.Invited {
		return []Object{}
	}
	return []Object{{"id": GuildID, "name": "Local", "icon": nil, "owner": false, "permissions": fmt.Sprint(s.settings.Permissions), "features": []string{}}}
}

func command(name string) Object {
	return Object{"id": "1", "application_id": BotID, "version": "1", "default_member_permissions": nil, "type": 1, "name": name, "description": name}
}

func (s *Server) commands() any {
	all := []Object{}
	for _, name := range s.counts.Commands {
		all = append(all, command(name))
	}
	return all
}

var commandName = regexp.MustCompile(`^[-_a-z0-9]{1,32}$`)

func (s *Server) addCommand(r *request) (any, *Error) {
	var c struct{ Name, Description string }
	if r.decode(&c) != nil || !commandName.MatchString(c.Name) || c.Description == "" || len(c.Description) > 100 {
		return nil, errForm
	}
	if !slices.Contains(s.counts.Commands, c.Name) {
		s.counts.Commands = append(s.counts.Commands, c.Name)
	}
	return command(c.Name), nil
}

func (s *Server) openDirect(r *request) (any, *Error) {
	var with struct {
		User string `json:"recipient_id"`
	}
	if r.decode(&with) != nil || number(with.User) == 0 {
		return nil, errForm
	}
	return s.directChannel(with.User).object(), nil
}

func (s *Server) showTyping(_ *request, c *Channel) (any, *Error) {
	s.typing = append(s.typing, c.ID)
	return nil, nil
}

// download is the CDN, which goes by a URL's signature.
func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("discordapi: the token was sent to the CDN")
	}
	s.mu.Lock()
	content, ok := s.files[r.PathValue("id")]
	s.mu.Unlock()
	if !ok || r.FormValue("hm") == "" {
		http.NotFound(w, r)
		return
	}
	_, _ = io.WriteString(w, content) // the bot may have gone
}
