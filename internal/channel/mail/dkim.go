package mail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"
	_ "unsafe" // for dkimClock

	gomail "github.com/emersion/go-message/mail"
	"github.com/emersion/go-msgauth/dkim"
	"github.com/emersion/go-msgauth/dmarc"
	"golang.org/x/net/publicsuffix"
)

// These bound the work of verifying one mail, which anyone can ask for.
const (
	maxSignatures    = 8
	maxSignatureSize = 8 << 10
	maxFields        = 1000
	lookupTimeout    = 15 * time.Second
)

// dkimClock is the library's clock, which it gives no option to set. By it a signature could expire while its
// mail waits for rouse, and some last only a day. So it stands still, and [verify] goes by the mail's arrival.
//
//go:linkname dkimClock github.com/emersion/go-msgauth/dkim.now
var dkimClock func() time.Time

func init() { dkimClock = func() time.Time { return time.Unix(0, 0) } }

// errDNS is a lookup's failure that may pass.
var errDNS = errors.New("DNS did not answer")

// A txtLookup returns the TXT records of a name, as [net.Resolver.LookupTXT] does.
type txtLookup func(ctx context.Context, name string) ([]string, error)

// resolverAt returns a resolver that asks the server at HOST:PORT or, for "", the system's.
func resolverAt(server string) *net.Resolver {
	if server == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

// verify returns what the valid DKIM signatures of domain cover, or why a mail has none.
func verify(ctx context.Context, lookup txtLookup, raw []byte, h gomail.Header, domain string, arrived time.Time) (coverage, error) {
	switch {
	case len(alignedSignatures(h, domain)) == 0:
		return nil, fmt.Errorf("the mail has no DKIM signature of %[1]s; turn on DKIM for %[1]s where its mail is hosted, and publish the key "+
			`that you get there in DNS, at SELECTOR._domainkey.%[1]s, with the TXT record "v=DMARC1; p=none" at _dmarc.%[1]s`, domain)
	case len(raw) >= maxDownload:
		return nil, fmt.Errorf("the mail is too large for its signature to be checked; the limit is %d MiB", maxDownload>>20)
	case h.Len() > maxFields, lineCount(raw) > maxLines,
		slices.ContainsFunc(h.Values("DKIM-Signature"), func(s string) bool { return len(s) > maxSignatureSize }):
		return nil, errors.New("the mail has too many lines, or too long a signature, for that to be checked")
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	records := &domainRecords{ctx: ctx, lookup: lookup, domain: domain}
	results, failure := dkim.VerifyWithOptions(bytes.NewReader(raw), &dkim.VerifyOptions{LookupTXT: records.txt, MaxVerifications: maxSignatures})
	if failure != nil && !errors.Is(failure, dkim.ErrTooManySignatures) {
		results = nil // their errors are not all filled in
	}
	covered := coverage{}
	for _, result := range results {
		signer := strings.ToLower(result.Domain)
		switch {
		case !aligned(signer, domain):
		case result.Err != nil:
			failure = result.Err
		case !result.Expiration.IsZero() && arrived.After(result.Expiration):
			failure = errors.New("it had expired when the mail arrived")
		case !sameLineage(signer, domain):
			failure = fmt.Errorf("it is that of %s, which is neither above nor below that domain", signer)
		case signer != domain && !records.allowsRelatives():
			failure = fmt.Errorf("it is that of %s, which the domain's DMARC record does not allow", signer)
		default:
			for name, n := range coverageOf(result.HeaderKeys) {
				covered[name] = max(n, covered[name])
			}
		}
	}
	switch {
	case len(covered) > 0:
		return covered, nil
	case records.failure != nil:
		return nil, records.failure
	}
	return nil, fmt.Errorf("the DKIM signature of %s is not valid: %w", domain, cmp.Or(failure, errors.New("it is malformed")))
}

// domainRecords looks up the records of one sender's registered domain, and no others, so
// that a stranger's mail cannot choose whom rouse asks or waits for.
type domainRecords struct {
	ctx    context.Context
	lookup txtLookup
	domain string

	mu      sync.Mutex // signatures are checked side by side
	failure error      // the last that may pass
}

func (z *domainRecords) txt(name string) ([]string, error) {
	if !aligned(strings.ToLower(name), z.domain) {
		return nil, errors.New("the name is outside the sender's domain")
	}
	records, err := z.lookup(z.ctx, name+".")
	if err == nil {
		return records, nil
	}
	if answer, ok := errors.AsType[*net.DNSError](err); ok && answer.IsNotFound {
		return nil, &net.DNSError{Name: name, Err: "no TXT record is published there", IsNotFound: true}
	} else if ok {
		err = errors.New(answer.Err) // the rest names the system's server, even if another was asked
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	z.failure = fmt.Errorf("%w for %.300s: %w", errDNS, name, err)
	return nil, err
}

// allowsRelatives reports whether other names under the registered domain may sign
// for the sender's. They may, unless its DMARC record says otherwise (RFC 7489, 6.6.3).
func (z *domainRecords) allowsRelatives() bool {
	for _, domain := range []string{z.domain, registered(z.domain)} {
		record, err := dmarc.LookupWithOptions(domain, &dmarc.LookupOptions{LookupTXT: z.txt})
		if !errors.Is(err, dmarc.ErrNoPolicy) {
			return err == nil && record.DKIMAlignment != dmarc.AlignmentStrict
		}
	}
	return true
}

// alignedSignatures returns the tags of each DKIM signature that claims to be domain's.
func alignedSignatures(h gomail.Header, domain string) (signatures []map[string]string) {
	for _, field := range h.Values("DKIM-Signature") {
		tags := map[string]string{}
		for tag := range strings.SplitSeq(strings.Join(strings.Fields(field), ""), ";") {
			name, value, _ := strings.Cut(tag, "=")
			tags[name] = value
		}
		if aligned(strings.ToLower(tags["d"]), domain) {
			signatures = append(signatures, tags)
		}
	}
	return signatures
}

// aligned is DMARC's relaxed alignment: both are under one registered domain.
func aligned(a, b string) bool { return a != "" && registered(a) == registered(b) }

// sameLineage reports whether two names are aligned, and one is the other or lies below it.
// Names that lie side by side can be those of two customers, as under onmicrosoft.com.
func sameLineage(a, b string) bool {
	return aligned(a, b) && (strings.HasSuffix("."+a, "."+b) || strings.HasSuffix(b, "."+a))
}

// registered returns the domain under which a name was registered, or else the name.
func registered(name string) string {
	domain, _ := publicsuffix.EffectiveTLDPlusOne(name)
	return cmp.Or(domain, name)
}
