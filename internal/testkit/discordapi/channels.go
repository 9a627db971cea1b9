package discordapi

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// The types of channel.
const (
	Text          = 0
	direct        = 1
	Category      = 4
	PublicThread  = 11
	PrivateThread = 12
	Forum         = 15
)

// A Channel is one of the server's, or a thread in one.
type Channel struct {
	ID     string // default: a new one; a thread that begins with a message has that message's
	Type   int
	Parent string
	// Everyone, Role and Member overwrite the permissions of @everyone, of the bot's role and of the bot.
	Everyone, Role, Member Overwrite
	Archived               bool

	user       string // of a direct chat
	archivedAt time.Time
	messages   []Object // oldest first
	posted     []time.Time
}

// An Overwrite changes permissions in one channel.
type Overwrite struct{ Allow, Deny uint64 }

// Add makes a channel, and returns its id.
func (s *Server) Add(c Channel) string {
	s.mu.Change(func() {
		c.ID, c.archivedAt = cmp.Or(c.ID, s.newID()), time.Now()
		s.channels[c.ID] = &c
		if c.isThread() {
			s.dispatch("THREAD_CREATE", intentGuilds, c.object())
		} else {
			s.dispatch("CHANNEL_CREATE", intentGuilds, c.object())
		}
	})
	return c.ID
}

// Edit changes a channel.
func (s *Server) Edit(id string, edit func(*Channel)) {
	s.mu.Change(func() {
		edit(s.channels[id])
		s.channels[id].archivedAt = time.Now()
	})
}

// Delete deletes a channel.
func (s *Server) Delete(id string) { s.mu.Change(func() { delete(s.channels, id) }) }

// Direct returns the id of the channel that a user has with the bot.
func (s *Server) Direct(user string) (id string) {
	s.mu.Change(func() { id = s.directChannel(user).ID })
	return id
}

func (s *Server) directChannel(user string) *Channel {
	for _, c := range s.channels {
		if c.user == user {
			return c
		}
	}
	c := &Channel{ID: s.newID(), Type: direct, user: user}
	s.channels[c.ID] = c
	return c
}

func (c *Channel) isThread() bool { return c.Type == PublicThread || c.Type == PrivateThread }

func (c *Channel) object() Object {
	o := Object{"id": c.ID, "type": c.Type, "flags": 0, "last_message_id": nil}
	if n := len(c.messages); n > 0 {
		o["last_message_id"] = c.messages[n-1]["id"]
	}
	if c.Type == direct {
		o["recipients"] = []Object{person(c.user)}
		return o
	}
	o["guild_id"], o["name"], o["parent_id"] = GuildID, "channel-"+c.ID, nil
	if c.Parent != "" {
		o["parent_id"] = c.Parent
	}
	if c.isThread() {
		o["owner_id"], o["member_count"], o["message_count"], o["total_message_sent"] = BotID, 1, len(c.messages), len(c.messages)
		o["thread_metadata"] = Object{"archived": c.Archived, "archive_timestamp": timestamp(c.archivedAt), "auto_archive_duration": 1440, "locked": false}
		return o
	}
	overwrite := func(id string, kind int, o Overwrite) Object {
		return Object{"id": id, "type": kind, "allow": fmt.Sprint(o.Allow), "deny": fmt.Sprint(o.Deny)}
	}
	o["position"], o["permission_overwrites"] = 0, []Object{overwrite(BotID, 1, c.Member), overwrite(GuildID, 0, c.Everyone), overwrite(BotRole, 0, c.Role)}
	return o
}

// may reports whether the bot has a permission in a channel.
func (s *Server) may(c *Channel, permission uint64) bool {
	if c != nil && c.isThread() {
		c = s.channels[c.Parent]
	}
	has := s.settings.Permissions
	switch {
	case c == nil:
		return false
	case c.Type == direct, s.settings.Invited && has&Administrator != 0:
		return true
	}
	for _, o := range []Overwrite{c.Everyone, c.Role, c.Member} {
		has = has&^o.Deny | o.Allow
	}
	return s.settings.Invited && has&ViewChannel != 0 && has&permission != 0
}

var errNoAccess = &Error{Status: http.StatusForbidden, Code: 50001, Message: "Missing Access"}

// inChannel gives a route the channel that its path names, if the bot can see that.
func (s *Server) inChannel(serve func(*request, *Channel) (any, *Error)) route {
	return func(r *request) (any, *Error) {
		switch c := s.channels[r.PathValue("channel")]; {
		case c == nil:
			return nil, &Error{Status: http.StatusNotFound, Code: 10003, Message: "Unknown Channel"}
		case !s.may(c, ViewChannel):
			return nil, errNoAccess
		default:
			return serve(r, c)
		}
	}
}

func (s *Server) visible(keep func(*Channel) bool) (found []*Channel) {
	for _, c := range s.channels {
		if c.Type != direct && s.may(c, ViewChannel) && keep(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *Channel) int { return cmp.Compare(number(b.ID), number(a.ID)) })
	return found
}

func objects(channels []*Channel) []Object {
	all := []Object{}
	for _, c := range channels {
		all = append(all, c.object())
	}
	return all
}

func (s *Server) activeThreads() []Object {
	return objects(s.visible(func(c *Channel) bool { return c.isThread() && !c.Archived }))
}

// archivedThreads lists public threads by when they were archived, and private ones by their ids.
func (s *Server) archivedThreads(kind int) func(*request, *Channel) (any, *Error) {
	return func(r *request, parent *Channel) (any, *Error) {
		limit, refused := r.limit()
		if refused != nil || !s.may(parent, ReadMessageHistory) {
			return nil, cmp.Or(refused, errNoAccess)
		}
		before := r.FormValue("before")
		found := s.visible(func(c *Channel) bool {
			earlier := number(c.ID) < number(before)
			if until, err := time.Parse(time.RFC3339, before); err == nil && kind == PublicThread {
				earlier = c.archivedAt.Before(until)
			}
			return c.Type == kind && c.Archived && c.Parent == parent.ID && (before == "" || earlier)
		})
		if kind == PublicThread {
			slices.SortFunc(found, func(a, b *Channel) int { return b.archivedAt.Compare(a.archivedAt) })
		}
		return Object{"threads": objects(found[:min(limit, len(found))]), "members": []Object{}, "has_more": len(found) > limit}, nil
	}
}

func (r *request) limit() (int, *Error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "50"))
	if err != nil || limit < 1 || limit > 100 {
		return 0, errForm
	}
	return limit, nil
}

func (s *Server) roles() []Object {
	role := func(id, name string, permissions uint64) Object {
		return Object{
			"id": id, "name": name, "permissions": fmt.Sprint(permissions), "position": 0, "color": 0, "hoist": false, "managed": id == BotRole,
			"colors": Object{"primary_color": 0, "secondary_color": nil, "tertiary_color": nil}, "mentionable": false, "icon": nil, "unicode_emoji": nil, "flags": 0,
		}
	}
	own := role(BotRole, "local_bot", s.settings.Permissions)
	own["tags"] = Object{"bot_id": BotID}
	return []Object{role(GuildID, "@everyone", 0), own}
}

func member(id string) Object {
	roles := []string{}
	if id == BotID {
		roles = append(roles, BotRole)
	}
	return Object{
		"user": person(id), "roles": roles, "joined_at": timestamp(time.Unix(1700000000, 0)), "flags": 0, "pending": false, "mute": false, "deaf": false,
		"nick": nil, "avatar": nil, "banner": nil, "premium_since": nil, "communication_disabled_until": nil,
	}
}

func person(id string) Object {
	u := Object{"id": id, "username": "user" + id, "global_name": "User " + id, "avatar": nil, "discriminator": "0", "flags": 0, "public_flags": 0, "primary_guild": nil}
	if id == BotID {
		u["username"], u["global_name"], u["bot"] = "local_bot", nil, true
	}
	return u
}
