package event

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/text/words"
)

// maxBlocks is how many different blocks one fact lists.
const maxBlocks = 8

// Blocked is all that the proxy held back during a turn, including its check and its workers.
type Blocked struct {
	Blocks []Block
	Others int  // how many more there were, past maxBlocks
	Public bool // the agent has no `network` key, so a suggested one must include "*" to keep the public internet
}

// A Block is a connection or a key that the proxy held back.
type Block struct {
	Kind  BlockKind
	Host  string // as it would be listed
	Name  string `json:",omitempty"` // the key's variable, or the name that resolved to Host
	Times int
}

// BlockKind is why something was held back.
type BlockKind string

// The kinds of block.
const (
	HostUnlisted   BlockKind = "unlisted"  // the agent's network lacks the host
	HostPrivate    BlockKind = "private"   // the address is not public, and not listed
	HostIsAPI      BlockKind = "api"       // the address is rouse's own
	HostMisnamed   BlockKind = "misnamed"  // the Host header or the TLS name was another
	HostMalformed  BlockKind = "malformed" // it is no name, and no address in its usual form
	TooManyOpen    BlockKind = "flood"     // the process had too many connections open
	KeyElsewhere   BlockKind = "elsewhere" // a placeholder went to a host that is not the key's
	KeyUnencrypted BlockKind = "plain"     // a placeholder went to the key's host, but without TLS
	KeyUnused      BlockKind = "unused"    // the model's key reached none of its hosts, so this host may have got its placeholder
)

// Add records a block. One that is already listed only raises that one's count.
func (f *Blocked) Add(b Block) {
	b.Times = max(b.Times, 1)
	like := func(o Block) bool { return o.Kind == b.Kind && o.Host == b.Host && o.Name == b.Name }
	switch i := slices.IndexFunc(f.Blocks, like); {
	case i >= 0:
		f.Blocks[i].Times += b.Times
	case len(f.Blocks) < maxBlocks:
		f.Blocks = append(f.Blocks, b)
	default:
		f.Others += b.Times
	}
}

func (f Blocked) words() string { return strings.Join(append(f.Causes(), f.Remedies()...), "; ") }

// Causes words each block.
func (f Blocked) Causes() (parts []string) {
	for _, b := range f.Blocks {
		parts = append(parts, b.Cause())
	}
	if f.Others > 0 {
		parts = append(parts, fmt.Sprintf("%d more were refused", f.Others))
	}
	return parts
}

// Cause words what was held back, and why.
func (b Block) Cause() string {
	refused := "refused"
	if b.Times > 1 {
		refused += " " + words.Count(b.Times, "time")
	}
	switch b.Kind {
	case HostUnlisted:
		return fmt.Sprintf("%s was %s, since the agent's network does not list it", b.Host, refused)
	case HostPrivate:
		if b.Name != "" {
			return fmt.Sprintf("%s was %s, since it resolves to the private address %s", b.Name, refused, b.Host)
		}
		return fmt.Sprintf("%s was %s, since it is a private address that the agent's network does not list", b.Host, refused)
	case HostIsAPI:
		return fmt.Sprintf("%s was %s, since it is rouse's own API", b.Host, refused)
	case HostMisnamed:
		return fmt.Sprintf("%s was %s, since the request named another host", b.Host, refused)
	case TooManyOpen:
		return "connections had to wait, since too many were open"
	case KeyElsewhere:
		return fmt.Sprintf("%s got the placeholder of %s, since it is not one of that key's hosts", b.Host, b.Name)
	case KeyUnencrypted:
		return fmt.Sprintf("%s got the placeholder of %s, since a key leaves this machine only over HTTPS", b.Host, b.Name)
	case KeyUnused:
		return fmt.Sprintf("%s reached none of its hosts, so %s may have got its placeholder", b.Name, b.Host)
	default:
		return fmt.Sprintf("a host was %s, since it is neither a name nor an address in its usual form", refused)
	}
}

// Remedies words the lines of the agent's config that would let through what was held back.
func (f Blocked) Remedies() (remedies []string) {
	var hosts []string
	for _, b := range f.Blocks {
		switch b.Kind {
		case HostUnlisted, HostPrivate:
			hosts = append(hosts, fmt.Sprintf("%q", b.Host))
		case KeyElsewhere, KeyUnused:
			remedies = append(remedies, fmt.Sprintf("if you trust %s with the key, give the agent `keys: {%s: {hosts: [%[1]q]}}`", b.Host, b.Name))
		case KeyUnencrypted:
			remedies = append(remedies, fmt.Sprintf("use HTTPS, or hand the agent the key itself with `keys: {%s: plain}`", b.Name))
		default:
		}
	}
	if hosts == nil {
		return remedies
	}
	if f.Public {
		hosts = slices.Insert(hosts, 0, `"*"`)
	}
	line := "`network: [" + strings.Join(slices.Compact(hosts), ", ") + "]`"
	return slices.Insert(remedies, 0, "to allow it, give the agent "+line+", beside what it lists already")
}
