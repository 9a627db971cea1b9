// Package telegram is the Bot API's side of a [chat] channel. A thread is a topic of a forum, or of a direct chat.
package telegram

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/config/file"
)

// Kind is the kind of this channel's addresses.
const Kind = "telegram"

// Service is Telegram.
var Service = &chat.Service{
	Kind: Kind, Title: "Telegram",
	Setup: chat.Setup{
		Offer: Kind, About: "through a bot of your own, which you can answer", UserID: "Telegram user id",
		Note: "Send /newbot to @BotFather in Telegram to get a token.",
	},
	APIURL: "https://api.telegram.org",
	Tokens: []chat.Token{{
		Key: "tokenEnv", Synonyms: []string{"token"}, Variable: "TELEGRAM_TOKEN",
		Holds: "the token from @BotFather", Valid: regexp.MustCompile(`^[\w:-]+$`).MatchString,
	}},
	IDShape: file.Integer(), UserID: userID, ChatID: chatID, ThreadID: userID, Examples: [2]string{"1234", "-1001234/7"},
	Listen: chat.Always, CommandPrefix: "/", MaxUpload: 50 << 20,
	Connect: func(cfg chat.Config) chat.Adapter { return newBot(cfg) },
}

// Descriptor describes the channel to the rest of rouse.
var Descriptor = Service.Descriptor()

var errNoID = errors.New("an id is a number such as 1234, not a name or the bot's token; write to the bot, and `rouse events` shows the id")

func userID(text string) (string, error) {
	switch id, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return "", errNoID
	case id <= 0:
		return "", fmt.Errorf("%d is not a user's id, which is positive; list a group under chats", id)
	default:
		return decimal(id), nil
	}
}

func chatID(text string) (string, error) {
	switch id, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return "", errNoID
	case id >= 0:
		return "", fmt.Errorf("%d is not a group's id, which starts with a minus; list a user under operators", id)
	default:
		return decimal(id), nil
	}
}

// decimal returns an id as text, and "" for zero, which is none.
func decimal(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
