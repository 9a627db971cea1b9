package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
)

// Probe implements [chat.Adapter]. It does not poll, which would cut off a daemon that is running.
func (b *bot) Probe(ctx context.Context) error {
	var webhook struct {
		URL string `json:"url"`
	}
	if err := b.call(ctx, "getWebhookInfo", params{}, &webhook); err != nil {
		return err
	}
	if webhook.URL != "" {
		return errors.New("this bot has a webhook, so it cannot be polled; call the Bot API's deleteWebhook, or use another bot")
	}
	return nil
}

// ProbeChat implements [chat.Adapter].
func (b *bot) ProbeChat(ctx context.Context, listed chat.Chat) error {
	var me user
	if err := b.call(ctx, "getMe", params{}, &me); err != nil {
		return err
	}
	var member struct {
		Status   string `json:"status"`
		IsMember bool   `json:"is_member"`         // if it is restricted
		CanSend  bool   `json:"can_send_messages"` // likewise
	}
	err := b.call(ctx, "getChatMember", params{"chat_id": number(listed.ID), "user_id": me.ID}, &member)
	refused, _ := errors.AsType[*apiError](err)
	restricted := member.Status == "restricted"
	switch {
	case refused != nil && !refused.moved && (refused.code == http.StatusBadRequest || refused.code == http.StatusForbidden),
		member.Status == "left", member.Status == "kicked", restricted && !member.IsMember:
		return fmt.Errorf("@%s is not a member of this chat; add it there, or check the id in %s", me.Username, b.cfg.Key("chats"))
	case err != nil:
		return err
	case restricted && !member.CanSend:
		return fmt.Errorf("@%s may not write in this chat; have an admin allow it", me.Username)
	case member.Status != "administrator" && !me.ReadsAll:
		return channel.Caution("privacy mode is on, so the bot sees little more than commands and replies to it\n" +
			"Make it an admin of the group, or turn the mode off with @BotFather's /setprivacy and add the bot again.")
	default:
		return nil
	}
}
