package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-message"
	gomail "github.com/emersion/go-message/mail"
)

// author returns a mail's header and its one sender. With several, another may
// have been vouched for than the one that is read here.
func author(raw []byte) (h gomail.Header, name, address string, err error) {
	entity, err := message.ReadWithOptions(bytes.NewReader(raw), &message.ReadOptions{MaxHeaderBytes: maxHeader})
	if entity == nil {
		return h, "", "", malformed(err)
	}
	h.Header = entity.Header
	from := addresses(h, "From")
	if len(from) != 1 || len(h.Values("From")) != 1 || !isToken(from[0].Address) {
		return h, "", "", fmt.Errorf("the mail needs one From header with one ASCII address, and has %.200q", strings.Join(h.Values("From"), ", "))
	}
	address = strings.ToLower(from[0].Address)
	return h, cmp.Or(oneLine(from[0].Name, 200), address), address, nil
}

// checkSender returns why a mail from address must start no turn, whoever sent it.
func (c *Channel) checkSender(h gomail.Header, address string) error {
	if slices.Contains(c.own, address) {
		return errors.New("the mail is from the agent's own address")
	}
	if what := automatic(h, address); what != "" {
		return fmt.Errorf("the mail is %s, which is never answered", what)
	}
	if c.people[address] == "" {
		return fmt.Errorf("%s is not listed under operators or participants", address)
	}
	return nil
}

// automatic says what kind of mail this is if no person sent it (RFC 3834).
func automatic(h gomail.Header, address string) string {
	word := func(key string) string {
		value := strings.ToLower(h.Get(key))
		return strings.TrimSpace(value[:strings.IndexAny(value+";", ";(")])
	}
	switch {
	case word("Return-Path") == "<>", word("Content-Type") == "multipart/report", strings.HasPrefix(address, "mailer-daemon@"):
		return "a bounce or a receipt"
	case slices.ContainsFunc([]string{"List-Id", "List-Post", "List-Unsubscribe"}, h.Has),
		slices.Contains([]string{"list", "bulk", "junk"}, word("Precedence")):
		return "from a list or sent in bulk"
	case cmp.Or(word("Auto-Submitted"), "no") != "no", word("Precedence") == "auto_reply",
		word("X-Auto-Response-Suppress") == "all", // people's mail can name some kinds, such as OOF
		slices.ContainsFunc([]string{"X-Autoreply", "X-Autorespond", "X-MS-Exchange-Inbox-Rules-Loop", "X-MS-Exchange-Generated-Message-Source"}, h.Has):
		return "automatic, such as an out-of-office reply"
	}
	return ""
}
