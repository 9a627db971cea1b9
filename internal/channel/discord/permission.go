package discord

import (
	"context"
	"fmt"
	"slices"
)

const administrator = 1 << 3

// needed are the permissions that rouse uses, by the names that Discord's app gives them.
var needed = []struct {
	name string
	bit  uint64
}{
	{"View Channel", 1 << 10},
	{"Send Messages", 1 << 11},
	{"Attach Files", 1 << 15},
	{"Read Message History", 1 << 16},
	{"Send Messages in Threads", 1 << 38},
}

// invitation returns the link that adds the bot to a server, with the permissions that it needs.
func (app application) invitation() string {
	var all uint64
	for _, p := range needed {
		all |= p.bit
	}
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%v&scope=bot+applications.commands&permissions=%d", app.ID, all)
}

type role struct {
	ID          snowflake `json:"id"` // that of @everyone is the server's
	Permissions uint64    `json:"permissions,string"`
	Tags        struct {
		Bot snowflake `json:"bot_id"`
	} `json:"tags"`
}

// An overwrite changes what a role or a member may do in one channel.
type overwrite struct {
	ID    snowflake `json:"id"`
	Allow uint64    `json:"allow,string"`
	Deny  uint64    `json:"deny,string"`
}

func (b *bot) serverRoles(ctx context.Context, server snowflake) (roles []role, err error) {
	err = b.get(ctx, fmt.Sprintf("/guilds/%v/roles", server), &roles)
	return roles, err
}

// permissionsIn works out what the bot may do in a channel, since no route tells.
func (b *bot) permissionsIn(ctx context.Context, r room) (granted uint64, err error) {
	var me user
	if err := b.get(ctx, "/users/@me", &me); err != nil {
		return 0, err
	}
	var member struct {
		Roles []snowflake `json:"roles"`
	}
	if err := b.get(ctx, fmt.Sprintf("/guilds/%v/members/%v", r.Server, me.ID), &member); err != nil {
		return 0, err
	}
	roles, err := b.serverRoles(ctx, r.Server)
	for _, role := range roles {
		if role.ID == r.Server || slices.Contains(member.Roles, role.ID) {
			granted |= role.Permissions
		}
	}
	if granted&administrator != 0 {
		return ^uint64(0), err
	}
	for _, whose := range [][]snowflake{{r.Server}, member.Roles, {me.ID}} { // each overrules those before it
		var allow, deny uint64
		for _, o := range r.Overwrites {
			if slices.Contains(whose, o.ID) {
				allow, deny = allow|o.Allow, deny|o.Deny
			}
		}
		granted = granted&^deny | allow
	}
	return granted, err
}
