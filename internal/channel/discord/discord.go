// Package discord is Discord's side of a [chat] channel. It listens on the gateway, and does all else over HTTP.
package discord

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/config/file"
)

// Kind is the kind of this channel's addresses.
const Kind = "discord"

// Service is Discord.
var Service = &chat.Service{
	Kind: Kind, Title: "Discord",
	Setup: chat.Setup{
		Offer: "discord-bot", About: "through a bot of your own, which you can answer", UserID: "Discord user id",
		Note: "The bot must share a server with you. `rouse doctor` gives the link that invites it.",
	},
	APIURL: "https://discord.com/api/v10",
	Tokens: []chat.Token{{
		Key: "tokenEnv", Synonyms: []string{"token"}, Variable: "DISCORD_TOKEN",
		Holds: "the token from the Bot page of Discord's Developer Portal", Valid: regexp.MustCompile(`^[\w.-]+$`).MatchString,
	}},
	IDShape: file.Integer(), UserID: parseID, ChatID: parseID, ThreadID: parseID, Examples: [2]string{"80351", "41771/52882"},
	Listen: chat.Mention, CommandPrefix: "/", MaxUpload: 10 << 20,
	Connect: func(cfg chat.Config) chat.Adapter { return newBot(cfg) },
}

// Descriptor describes the channel to the rest of rouse.
var Descriptor = Service.Descriptor()

func parseID(text string) (string, error) {
	var id snowflake
	if id.UnmarshalText([]byte(text)) != nil || id == 0 {
		return "", errors.New("expected an id, which is a long number, and not a name; turn on Developer Mode in Discord's settings, and then choose Copy ID")
	}
	return id.String(), nil
}

// A snowflake is an id. It begins with the time at which it was made, so ids sort by age. Zero is none.
type snowflake uint64

const (
	snowflakeEpoch = 1420070400000 // in Unix milliseconds
	snowflakeShift = 22
)

// lastBefore returns the highest id that can have been made before t.
func lastBefore(t time.Time) snowflake {
	return snowflake(t.UnixMilli()-snowflakeEpoch)<<snowflakeShift - 1
}

func (s snowflake) String() string { return strconv.FormatUint(uint64(s), 10) }

func (s *snowflake) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 64)
	*s = snowflake(n)
	return err
}
