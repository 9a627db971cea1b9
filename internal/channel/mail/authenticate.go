package mail

import (
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"slices"
	"strings"
	"time"

	gomail "github.com/emersion/go-message/mail"
)

// maxAge is how far a mail's date may be from its arrival.
const maxAge = 7 * 24 * time.Hour

// authenticate returns which of a mail's fields are known to come from domain, or why
// the mail may be forged. An error that matches errDNS leaves the question open.
func (c *Channel) authenticate(ctx context.Context, raw []byte, h gomail.Header, domain string, arrived time.Time) (coverage, error) {
	unvouched := c.provider.vouch(h, domain)
	if unvouched == nil {
		return vouchedFields(h, domain), nil
	}
	covered, err := verify(ctx, c.lookupTXT, raw, h, domain, arrived)
	if err == nil || errors.Is(err, errDNS) || errors.Is(unvouched, errNoProvider) {
		return covered, err
	}
	return nil, fmt.Errorf("%w; also, %w", err, unvouched)
}

// A coverage says how many fields of each name, in lower case, a signature covers.
type coverage map[string]int

// everything covers all fields. No signature can name it, since colons part the names.
const everything = ":"

// has reports whether the field of a name, or its absence, is the sender's.
func (covered coverage) has(name string) bool {
	return covered[everything]+covered[strings.ToLower(name)] > 0
}

func coverageOf(names []string) coverage {
	covered := coverage{}
	for _, name := range names {
		covered[strings.ToLower(strings.TrimSpace(name))]++
	}
	return covered
}

// of returns the fields that are covered. Of several with one name those are the
// lowest, so anyone can add another above them (RFC 6376, 5.4.2).
func (covered coverage) of(h gomail.Header) (signed gomail.Header) {
	if covered.has(everything) {
		return h
	}
	for name, n := range covered {
		values := h.Values(name)
		for _, value := range slices.Backward(values[max(0, len(values)-n):]) {
			signed.Add(name, value)
		}
	}
	return signed
}

// vouchedFields returns which fields count in a mail which the provider vouches for.
// Which signature passed is not known, so a field must be covered by each that claims
// the domain. A mail with none came straight from the domain's own servers.
func vouchedFields(h gomail.Header, domain string) coverage {
	signatures := alignedSignatures(h, domain)
	if len(signatures) == 0 {
		return coverage{everything: 1}
	}
	common := coverageOf(strings.Split(signatures[0]["h"], ":"))
	for _, tags := range signatures {
		if _, partial := tags["l"]; partial { // anyone can add to its body
			return coverage{}
		}
		covered := coverageOf(strings.Split(tags["h"], ":"))
		for name, n := range common {
			common[name] = min(n, covered[name])
		}
	}
	return common
}

// checkAddressed returns nil if a mail was written to the agent, and lately. A signature
// stays valid when whoever got the mail sends it on, so it does not show that alone.
func (c *Channel) checkAddressed(signed gomail.Header, arrived time.Time) error {
	isOwn := func(a *netmail.Address) bool { return c.isOwn(a.Address) }
	if !slices.ContainsFunc(slices.Concat(addresses(signed, "To"), addresses(signed, "Cc")), isOwn) {
		return fmt.Errorf("%s is in no To or Cc that the sender's signature covers", c.address)
	}
	written, err := signed.Date()
	if err != nil || written.IsZero() {
		return errors.New("it has no Date that the sender's signature covers")
	}
	if arrived.Sub(written).Abs() > maxAge {
		return fmt.Errorf("it is dated %s, more than a week from its arrival", written.Format(time.DateOnly))
	}
	return nil
}

// isOwn reports whether an address is the agent's or an alias, with or without a +tag.
func (c *Channel) isOwn(address string) bool {
	if !isToken(address) {
		return false
	}
	address = strings.ToLower(address)
	local, _, _ := strings.Cut(address, "+")
	return slices.Contains(c.own, address) || slices.Contains(c.own, local+"@"+domainOf(address))
}
