// Package slack is Slack's side of a [chat] channel: Socket Mode to hear, and the Web API to catch up and to send.
// A thread goes by the timestamp of the message that it began with.
package slack

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/config/file"
)

// Kind is the kind of this channel's addresses.
const Kind = "slack"

// Service is Slack.
var Service = &chat.Service{
	Kind: Kind, Title: "Slack",
	Setup: chat.Setup{
		Offer: "slack-bot", About: "through a Slack app of your own, which you can answer", UserID: "Slack member id",
		Note: "Create the Slack app at https://api.slack.com/apps, from the manifest in rouse's docs/channels/chats.md.",
	},
	APIURL: "https://slack.com/api",
	Tokens: []chat.Token{{
		Key: "appTokenEnv", Synonyms: []string{"appToken"}, Variable: "SLACK_APP_TOKEN",
		Holds: "the app-level token (xapp-…)", Valid: regexp.MustCompile(`^xapp-[\w-]+$`).MatchString,
	}, {
		Key: "botTokenEnv", Synonyms: []string{"botToken", "tokenEnv", "token"}, Variable: "SLACK_BOT_TOKEN",
		Holds: "the bot token (xoxb-…)", Valid: regexp.MustCompile(`^xoxb-[\w-]+$`).MatchString,
	}},
	IDShape: file.Text(), UserID: userID, ChatID: chatID, ThreadID: threadID, Examples: [2]string{"U012AB3CD", "C012AB3CD/1700000000.000100"},
	Listen: chat.Mention, CommandPrefix: commandPrefix, MaxUpload: 1 << 30,
	Connect: func(cfg chat.Config) chat.Adapter { return newBot(cfg) },
}

// Descriptor describes the channel to the rest of rouse.
var Descriptor = Service.Descriptor()

// commandPrefix is not "/", which Slack keeps for slash commands.
const commandPrefix = "!"

var (
	idShape   = regexp.MustCompile(`^[A-Z][A-Z0-9]{2,20}$`)
	timestamp = regexp.MustCompile(`^\d{10}\.\d{6}$`) // of one width, so that they compare as text
)

// timestampOf returns the start of t's second as Slack writes it.
func timestampOf(t time.Time) string { return fmt.Sprintf("%010d.000000", t.Unix()) }

// parseID returns an id in capitals if it starts with one of the given letters, and else "".
// A word that has small letters and no digit is taken for a name.
func parseID(text, letters string) string {
	id := strings.ToUpper(text)
	if !idShape.MatchString(id) || !strings.Contains(letters, id[:1]) || id != text && !strings.ContainsAny(id, "0123456789") {
		return ""
	}
	return id
}

func userID(text string) (string, error) {
	switch id := parseID(text, "UWB"); {
	case id != "":
		return id, nil
	case parseID(text, "CG") != "":
		return "", errors.New("this is a channel's id; list it under chats")
	default:
		return "", errors.New(`expected a member id such as U012AB3CD, not a name; a profile's menu has "Copy member ID"`)
	}
}

func chatID(text string) (string, error) {
	switch id := parseID(text, "CG"); {
	case id != "":
		return id, nil
	case parseID(text, "UWD") != "":
		return "", errors.New("this is the id of a user or a direct chat; list the user's member id under operators")
	default:
		return "", errors.New("expected a channel's id such as C012AB3CD, not its name; mention the bot there, and `rouse events` shows the id")
	}
}

func threadID(text string) (string, error) {
	if !timestamp.MatchString(text) {
		return "", errors.New("expected the timestamp of the thread's first message, such as 1700000000.000100")
	}
	return text, nil
}

// isDirect reports whether an id that Slack gave is that of a direct chat.
func isDirect(conversation string) bool { return strings.HasPrefix(conversation, "D") }
