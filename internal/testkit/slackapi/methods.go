package slackapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A method answers a call, under the lock. scope is what the bot needs for it, if that is always the same.
type method struct {
	scope  string
	answer func(s *Server, args url.Values) Object
}

var methods = map[string]method{
	"apps.connections.open":        {"", (*Server).openConnection},
	"auth.test":                    {"", (*Server).authTest},
	"users.info":                   {"users:read", (*Server).userInfo},
	"conversations.open":           {"im:write", (*Server).openDirect},
	"conversations.history":        {"", (*Server).history},
	"conversations.replies":        {"", (*Server).replies},
	"chat.postMessage":             {"chat:write", (*Server).postMessage},
	"chat.postEphemeral":           {"chat:write", (*Server).postEphemeral},
	"chat.update":                  {"chat:write", (*Server).update},
	"assistant.threads.setStatus":  {"chat:write", (*Server).setStatus},
	"reactions.add":                {"reactions:write", (*Server).addReaction},
	"reactions.remove":             {"reactions:write", (*Server).removeReaction},
	"files.info":                   {"files:read", (*Server).fileInfo},
	"files.getUploadURLExternal":   {"files:write", (*Server).beginUpload},
	"files.completeUploadExternal": {"files:write", (*Server).completeUpload},
}

var allScopes = strings.Fields(`channels:history chat:write commands files:read files:write groups:history
	im:history im:write mpim:history reactions:write users:read`)

func failure(code string) Object { return Object{"error": code} }

func (s *Server) granted() []string {
	if s.scopes == nil {
		return allScopes
	}
	return s.scopes
}

// lacks returns the failure for a scope that the bot does not have, or nil.
func (s *Server) lacks(scope string) Object {
	if scope == "" || slices.Contains(s.granted(), scope) {
		return nil
	}
	return Object{"error": "missing_scope", "needed": scope, "provided": strings.Join(s.granted(), ",")}
}

// serveMethod reads arguments only as a form. A refusal has the status 200, but for a rate limit.
func (s *Server) serveMethod(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // what it cannot read is then missing
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
	s.mu.Change(func() {
		answer := s.answer(r.PathValue("method"), token, r.Form)
		if s.lost[r.PathValue("method")] {
			delete(s.lost, r.PathValue("method"))
			http.Error(w, "upstream timed out", http.StatusGatewayTimeout)
			return
		}
		answer["ok"] = answer["error"] == nil
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.granted(), ","))
		if answer["error"] == "ratelimited" {
			w.Header().Set("Retry-After", fmt.Sprint(max(int(s.wait.Seconds()), 1)))
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_ = json.NewEncoder(w).Encode(answer)
	})
}

func (s *Server) answer(name, token string, args url.Values) Object {
	m, known := methods[name]
	switch {
	case !known:
		return failure("unknown_method")
	case token != AppToken && token != BotToken:
		return failure("invalid_auth")
	case s.revoked:
		return failure("token_revoked")
	case (token == AppToken) != (name == "apps.connections.open"):
		return failure("not_allowed_token_type")
	case s.lacks(m.scope) != nil:
		return s.lacks(m.scope)
	}
	if codes := s.refusals[name]; len(codes) > 0 {
		if s.refusals[name] = codes[1:]; codes[0] != "" {
			return failure(codes[0])
		}
	}
	return m.answer(s, args)
}

func (*Server) authTest(url.Values) Object {
	return Object{"team": "Example", "team_id": "T0EXAMPLE", "user": "rouse", "user_id": BotUser, "bot_id": BotID}
}

func (*Server) userInfo(args url.Values) Object {
	id := args.Get("user")
	if realNames[id] == "" {
		return failure("user_not_found")
	}
	return Object{"user": Object{"id": id, "name": strings.ToLower(id[2:]), "real_name": realNames[id]}}
}

func (*Server) openDirect(args url.Values) Object {
	if realNames[args.Get("users")] == "" {
		return failure("user_not_found")
	}
	return Object{"channel": Object{"id": Direct(args.Get("users"))}}
}

// enter returns a conversation that the bot is in, or else a failure.
func (s *Server) enter(channel string) (*conversation, Object) {
	switch c := s.chats[channel]; {
	case c == nil:
		return nil, failure("channel_not_found")
	case c.left:
		return nil, failure("not_in_channel")
	default:
		return c, nil
	}
}

// read returns the messages of a conversation that are in the range of a call and that keep likes, oldest first.
func (s *Server) read(args url.Values, keep func(Object) bool) (found []Object, failed Object) {
	c, failed := s.enter(args.Get("channel"))
	if failed != nil {
		return nil, failed
	}
	for _, m := range c.messages {
		if ts := m["ts"].(string); keep(m) && (ts == args.Get("ts") || ts > args.Get("oldest") && ts < cmp.Or(args.Get("latest"), "9")) {
			stored := maps.Clone(m)
			if stored["subtype"] == "file_share" { // only its event has that
				delete(stored, "subtype")
			}
			found = append(found, stored)
		}
	}
	if args.Get("channel")[0] == 'D' {
		return found, s.lacks("im:history")
	}
	return found, s.lacks("channels:history")
}

// history leaves out replies, unless they were also sent to the channel.
func (s *Server) history(args url.Values) Object {
	found, failed := s.read(args, func(m Object) bool {
		return m["thread_ts"] == nil || m["thread_ts"] == m["ts"] || m["subtype"] == "thread_broadcast"
	})
	if failed != nil {
		return failed
	}
	slices.Reverse(found)
	return paged(found, args)
}

// replies begins with the thread's parent, whatever the range.
func (s *Server) replies(args url.Values) Object {
	found, failed := s.read(args, func(m Object) bool { return m["ts"] == args.Get("ts") || m["thread_ts"] == args.Get("ts") })
	switch {
	case failed != nil:
		return failed
	case len(found) == 0:
		return failure("thread_not_found")
	default:
		return paged(found, args)
	}
}

// paged returns the page that a call asks for. It may hold fewer than the limit, as Slack's may.
func paged(all []Object, args url.Values) Object {
	const most = 100
	cursorOf := func(m Object) string { return base64.StdEncoding.EncodeToString(fmt.Append(nil, "next_ts:", m["ts"])) }
	if cursor := args.Get("cursor"); cursor != "" {
		i := slices.IndexFunc(all, func(m Object) bool { return cursorOf(m) == cursor })
		if i < 0 {
			return failure("invalid_cursor")
		}
		all = all[i:]
	}
	limit, _ := strconv.Atoi(args.Get("limit"))
	if limit = min(cmp.Or(limit, most), most); len(all) <= limit {
		return Object{"messages": append([]Object{}, all...), "has_more": false}
	}
	return Object{"messages": all[:limit], "has_more": true, "response_metadata": Object{"next_cursor": cursorOf(all[limit])}}
}

func (s *Server) postMessage(args url.Values) Object {
	p := &Post{Channel: args.Get("channel"), message: Object{}}
	_, failed := s.enter(p.Channel)
	if failed == nil {
		failed = p.show(args)
	}
	if failed != nil {
		return failed
	}
	s.publish(p, args.Get("thread_ts"))
	return Object{"channel": p.Channel, "ts": p.TS, "message": p.message}
}

// publish adds a post. If its thread is not there, it lands in the channel.
func (s *Server) publish(p *Post, thread string) {
	p.message["user"], p.message["bot_id"] = BotUser, BotID
	p.TS = s.add(p.Channel, thread, p.message, time.Now())
	p.Thread, _ = p.message["thread_ts"].(string)
	s.posts = append(s.posts, p)
}

func (s *Server) update(args url.Values) Object {
	i := slices.IndexFunc(s.posts, func(p *Post) bool { return p.Channel == args.Get("channel") && p.TS == args.Get("ts") })
	if i < 0 {
		return failure("message_not_found")
	}
	p := s.posts[i]
	if failed := p.show(args); failed != nil {
		return failed
	}
	s.announceEdit(p.Channel, p.message)
	return Object{"channel": p.Channel, "ts": p.TS}
}

func (s *Server) postEphemeral(args url.Values) Object {
	if _, failed := s.enter(args.Get("channel")); failed != nil {
		return failed
	}
	s.whispers = append(s.whispers, args.Get("user")+": "+args.Get("text"))
	return Object{"message_ts": s.stamp(time.Now())}
}

// mark shows on a message that the bot is at work, or ends that.
func (s *Server) mark(at place, working bool, unknown string) Object {
	switch c, failed := s.enter(at.channel); {
	case failed != nil:
		return failed
	case c.find(at.ts) == nil:
		return failure(unknown)
	case working:
		s.working[at] = true
	default:
		delete(s.working, at)
	}
	return Object{}
}

func (s *Server) setStatus(args url.Values) Object {
	if !args.Has("status") {
		return failure("invalid_arguments")
	}
	return s.mark(place{args.Get("channel_id"), args.Get("thread_ts")}, args.Get("status") != "", "invalid_thread_ts")
}

func (s *Server) addReaction(args url.Values) Object {
	return s.mark(place{args.Get("channel"), args.Get("timestamp")}, true, "message_not_found")
}

func (s *Server) removeReaction(args url.Values) Object {
	return s.mark(place{args.Get("channel"), args.Get("timestamp")}, false, "message_not_found")
}
