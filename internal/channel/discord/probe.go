package discord

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
)

// An application is the bot's entry in the Developer Portal.
type application struct {
	ID       snowflake `json:"id"`
	Flags    int64     `json:"flags"`
	Endpoint string    `json:"interactions_endpoint_url"`
}

func (b *bot) application(ctx context.Context) (app application, err error) {
	err = b.get(ctx, "/applications/@me", &app)
	return app, err
}

var errNoIntent = errors.New("the bot may not read what is written in a server's channels; turn on Message Content Intent on the Bot page of the Developer Portal")

// intents returns what to ask the gateway for. Without the Message Content intent a server's messages
// come empty, so rouse does not listen until it is on, and then reads them from the history.
func (b *bot) intents(app application) (int, error) {
	const basic, mayReadContent = intentServers | intentServerMessages | intentDirectMessages, 1<<18 | 1<<19
	switch {
	case len(b.cfg.Chats) == 0:
		return basic, nil
	case app.Flags&mayReadContent == 0:
		return 0, errNoIntent
	default:
		return basic | intentMessageContent, nil
	}
}

// Probe implements [chat.Adapter]. It starts no session.
func (b *bot) Probe(ctx context.Context) error {
	app, err := b.application(ctx)
	if err != nil {
		return err
	}
	if _, err := b.intents(app); err != nil {
		return err
	}
	var servers []struct{}
	if err := b.get(ctx, "/users/@me/guilds?limit=1", &servers); err != nil {
		return err
	}
	var g gatewayInfo
	switch err := b.get(ctx, "/gateway/bot", &g); {
	case err != nil:
		return err
	case len(servers) == 0:
		return fmt.Errorf("the bot is a member of no server, so it can write to nobody\nInvite it to one of yours: %s", app.invitation())
	case app.Endpoint != "":
		return channel.Caution("buttons and slash commands go to the app's Interactions Endpoint URL, and not to rouse\nClear that field in the Developer Portal.")
	case g.Starts.Left <= scarceStarts:
		return channel.Caution(g.fewStartsLeft())
	default:
		return nil
	}
}

// ProbeChat implements [chat.Adapter].
func (b *bot) ProbeChat(ctx context.Context, listed chat.Chat) error {
	app, err := b.application(ctx)
	if err != nil {
		return err
	}
	r, err := b.room(ctx, listed.ID)
	if err == nil && r.Thread != nil { // a thread has its channel's permissions
		r, err = b.room(ctx, r.Parent.String())
	}
	switch {
	case chat.IsPermanent(err):
		return fmt.Errorf("the bot is not a member of this channel's server, or lacks View Channel there\n"+
			"Check that %s has a channel's id, and not a server's. To invite the bot: %s", b.cfg.Key("chats"), app.invitation())
	case err != nil:
		return err
	case r.Server == 0, r.Type == categoryRoom:
		return fmt.Errorf("this is a category or a direct chat; list only channels in %s, and users in operators", b.cfg.Key("chats"))
	}
	granted, err := b.permissionsIn(ctx, r)
	if err != nil {
		return err
	}
	var missing []string
	for _, p := range needed {
		if granted&p.bit == 0 {
			missing = append(missing, p.name)
		}
	}
	if missing != nil {
		return fmt.Errorf("the bot lacks %s in this channel; have an admin allow that for its role", strings.Join(missing, ", "))
	}
	return nil
}
