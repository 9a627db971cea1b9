package chat

import (
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
)

// Setup is what `rouse init` says of a service.
type Setup struct {
	Offer, About string // as in [channel.Offer]
	UserID       string // what the service calls a user's id, as in "Slack member id"
	Note         string // what there is to do at the service
}

func (s *Service) setup() channel.Setup {
	return channel.Setup{
		Offers:   []channel.Offer{{Name: s.Setup.Offer, About: s.Setup.About, Draft: s.draftConfig}},
		Operator: "your " + s.Setup.UserID,
	}
}

func (s *Service) draftConfig(agent string, ask channel.Ask) (channel.Draft, error) {
	const maxExactDigits = 15 // a program that reads YAML may round a longer number
	operator, err := ask(channel.Question{Flag: channel.OperatorFlag, Text: "Your " + s.Setup.UserID + ", if you know it", Optional: true, Parse: s.UserID})
	d := channel.Draft{YAML: []string{"agent: " + file.Quote(agent)}, Variables: map[string]string{}, Note: s.Setup.Note}
	for _, token := range s.Tokens {
		d.YAML, d.Variables[token.Variable] = append(d.YAML, token.Key+": "+token.Variable), token.Holds
	}
	if operator != "" {
		d.To = Config{Kind: s.Kind}.Address(Place{Chat: operator})
	} else {
		d.Note = strings.TrimSpace(d.Note + " The bot hears nobody yet. Write to it once the daemon runs: `rouse events` then shows the id to list under operators.")
	}
	if len(operator) > maxExactDigits {
		operator = strconv.Quote(operator)
	}
	d.YAML = append(d.YAML, "operators: ["+operator+"]  # the ids of those who may instruct the agent")
	return d, err
}
