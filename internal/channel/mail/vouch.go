package mail

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	gomail "github.com/emersion/go-message/mail"
)

// A provider is the service that holds the mailbox, as far as its word on a sender counts.
type provider struct {
	authServer string // the name that starts its Authentication-Results header
	microsoft  bool
}

// microsoftHosts serve mail whose body has been written anew, which breaks its signature.
// Microsoft's headers bear no name, so only its server shows that they are its own.
var microsoftHosts = []string{"outlook.office365.com", "outlook.office.com", "outlook.office365.us", "imap-mail.outlook.com"}

var errNoProvider = errors.New("no provider's word counts")

// vouch returns nil if the provider says that a mail comes from domain.
func (p provider) vouch(h gomail.Header, domain string) error {
	switch {
	case p.microsoft:
		return microsoftVouches(h, domain)
	case p.authServer != "":
		return serverVouches(h.Get("Authentication-Results"), p.authServer, domain)
	}
	return errNoProvider
}

func microsoftVouches(h gomail.Header, domain string) error {
	// Mail within an organization is not signed. Exchange removes this header from all other mail.
	if as := h.Values("X-MS-Exchange-Organization-AuthAs"); len(as) == 1 && strings.EqualFold(as[0], "Internal") {
		return nil
	}
	// DMARC alone is too little: it also passes by SPF, for servers that many customers share.
	clauses, ok := splitResults(h.Get("Authentication-Results"))
	signed := slices.ContainsFunc(clauses, func(words []string) bool { return words[0] == "dkim=pass" && sameLineage(passedFor(words), domain) })
	// Only the last verdict counts: the clauses before it repeat words that the sender chose.
	for _, words := range slices.Backward(clauses) {
		if verdict, found := strings.CutPrefix(words[0], "dmarc="); found {
			// A best guess is the same check, for a domain that has no DMARC record.
			if ok && signed && (verdict == "pass" || verdict == "bestguesspass") && slices.Contains(words, "header.from="+domain) {
				return nil
			}
			break
		}
	}
	return fmt.Errorf("the Authentication-Results header from Microsoft does not show both DKIM and DMARC passing for %s", domain)
}

// serverVouches returns nil if an Authentication-Results header (RFC 8601) is from
// authServer, and shows DMARC or DKIM passing for domain.
func serverVouches(header, authServer, domain string) error {
	if header == "" {
		return errors.New("the mail has no Authentication-Results header")
	}
	clauses, ok := splitResults(header)
	if !ok {
		return errors.New("the topmost Authentication-Results header is malformed")
	}
	if id := clauses[0][0]; id != authServer {
		return fmt.Errorf("the topmost Authentication-Results header is from %.100q, and authServer is %q", id, authServer)
	}
	// A domain can ask for strict alignment, since others run its subdomains. That
	// shows here as DMARC failing beside a signature that passes.
	strict := slices.ContainsFunc(clauses[1:], func(words []string) bool { return words[0] == "dmarc=fail" })
	for _, words := range clauses[1:] {
		if signer := passedFor(words); signer == domain || !strict && sameLineage(signer, domain) {
			return nil
		}
	}
	return fmt.Errorf("the topmost Authentication-Results header shows neither DMARC nor DKIM passing for %s", domain)
}

// passedFor returns the domain for which a clause shows DMARC or DKIM passing, if any.
func passedFor(words []string) string {
	var properties []string
	switch words[0] {
	case "dmarc=pass":
		properties = []string{"header.from="}
	case "dkim=pass":
		properties = []string{"header.d=", "header.i="} // Gmail gives only the second
	}
	for _, property := range properties {
		for _, word := range words[1:] {
			if value, ok := strings.CutPrefix(word, property); ok {
				return domainOf(value)
			}
		}
	}
	return ""
}

var spacedEquals = regexp.MustCompile(`\s*=\s*`)

// splitResults returns the words of each clause, in lower case and without
// comments; there is at least one clause, and none is empty.
//
// Servers repeat what a sender chose, such as the envelope address, in comments
// and quoted strings, so nothing in those may start a clause or a word.
// go-msgauth's parser makes no such difference.
func splitResults(header string) (clauses [][]string, ok bool) {
	var (
		bare            strings.Builder
		depth           int
		quoted, escaped bool
	)
	for _, r := range header {
		switch {
		case escaped:
			escaped = false
			r = '?'
		case r == '\\':
			escaped = true
			continue
		case r == '"':
			quoted = !quoted
			continue
		case r > '~', quoted && strings.ContainsRune("; \t=", r), r < ' ' && r != '\t':
			r = '?'
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			if depth--; depth < 0 {
				return nil, false
			}
			r = ' '
		}
		if depth == 0 {
			bare.WriteRune(r)
		}
	}
	for clause := range strings.SplitSeq(strings.ToLower(bare.String()), ";") {
		if words := strings.Fields(spacedEquals.ReplaceAllString(clause, "=")); len(words) > 0 {
			clauses = append(clauses, words)
		}
	}
	return clauses, len(clauses) > 0 && depth == 0 && !quoted
}
