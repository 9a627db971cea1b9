package mail

import (
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/wake"
)

// The flags of `rouse init` for a mail account.
const (
	addressFlag    = "mail-address"
	imapFlag       = "imap"
	smtpFlag       = "smtp"
	authServerFlag = "auth-server"
	tokenFlag      = "token-command"
)

var setup = channel.Setup{
	Offers:   []channel.Offer{{Name: Kind, About: "through a mail account of the agent's own, which you can answer", Draft: draftConfig}},
	Operator: "your mail address",
	Flags: []channel.Flag{
		{Name: addressFlag, Usage: "the `ADDRESS` of the agent's mail account"},
		{Name: imapFlag, Usage: "that account's IMAP server, as `HOST[:PORT]`, or none to only send"},
		{Name: smtpFlag, Usage: "that account's SMTP server, as `HOST[:PORT]`"},
		{Name: authServerFlag, Usage: "the `NAME` that starts the Authentication-Results header of its mail, to trust that check"},
		{Name: tokenFlag, Usage: "a shell `COMMAND` that prints that account's OAuth token, in place of a password"},
	},
}

var (
	gmail    = Config{IMAP: "imap.gmail.com:993", SMTP: "smtp.gmail.com:465"}
	fastmail = Config{IMAP: "imap.fastmail.com:993", SMTP: "smtp.fastmail.com:465"}
	icloud   = Config{IMAP: "imap.mail.me.com:993", SMTP: "smtp.mail.me.com:587"}
	outlook  = Config{IMAP: "outlook.office365.com:993", SMTP: "smtp-mail.outlook.com:587"}

	// knownServers go by the domain of the account's address.
	knownServers = map[string]Config{
		"gmail.com": gmail, "fastmail.com": fastmail, "icloud.com": icloud, "me.com": icloud, "outlook.com": outlook, "hotmail.com": outlook,
	}
)

func draftConfig(agent string, ask channel.Ask) (channel.Draft, error) {
	address, err := ask(channel.Question{Flag: addressFlag, Text: "The address of the agent's account", Parse: parseAddress})
	if err != nil {
		return channel.Draft{}, err
	}
	known := knownServers[domainOf(address)]
	answers := map[string]string{}
	for _, q := range []channel.Question{
		{Flag: channel.OperatorFlag, Text: "Your own address", Parse: parseAddress},
		{Flag: imapFlag, Text: "The account's IMAP server, or none to only send", Fallback: known.IMAP, Parse: parseTypedIMAP},
		{Flag: smtpFlag, Text: "The account's SMTP server", Fallback: known.SMTP, Parse: withPort("465")},
		{Flag: authServerFlag, Optional: true},
		{Flag: tokenFlag, Text: "A command that prints an OAuth token, if the account takes no password (Microsoft)", Optional: true},
	} {
		if answers[q.Flag], err = ask(q); err != nil {
			return channel.Draft{}, err
		}
	}
	operator := answers[channel.OperatorFlag]
	d := channel.Draft{To: wake.Address(Kind + ":" + operator)}
	for _, line := range [][2]string{
		{"agent", agent}, {"address", address}, {"imap", answers[imapFlag]}, {"smtp", answers[smtpFlag]}, {"authServer", answers[authServerFlag]},
	} {
		if line[1] != "" {
			d.YAML = append(d.YAML, line[0]+": "+file.Quote(line[1]))
		}
	}
	if command := answers[tokenFlag]; command != "" {
		d.YAML = append(d.YAML, "tokenCommand: [sh, -c, "+file.Quote(command)+"]")
	} else {
		d.Variables = map[string]string{"MAIL_PASSWORD": "the account's password; most providers want an app password"}
		d.YAML = append(d.YAML, "passwordEnv: MAIL_PASSWORD")
	}
	d.YAML = append(d.YAML, "operators: ["+file.Quote(operator)+"]  # those who may instruct the agent")
	return d, nil
}

func parseTypedIMAP(server string) (string, error) {
	if strings.EqualFold(server, "none") {
		return "", nil
	}
	return withPort("993")(server)
}

// withPort completes a server that is named without its port.
func withPort(usual string) func(string) (string, error) {
	return func(server string) (string, error) {
		if !strings.Contains(server, ":") {
			server += ":" + usual
		}
		return server, nil
	}
}
