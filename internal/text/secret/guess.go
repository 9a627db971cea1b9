package secret

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Values shorter than these would be found inside other words and numbers.
const (
	minNamedSecret   = 4 // under a name such as PIN
	minUnnamedSecret = 6
)

// A value with more words or digits than these may be a pass phrase or a card number,
// so it counts as a setting only if it is a path or an address.
const (
	maxSettingWords  = 3
	maxSettingDigits = 12
)

var (
	passwordName = lazy(`(?i)(pass(word|wd|phrase|code)?|pwd?|pin|secret)\d*(_|$)`)
	keyName      = lazy(`(?i)(key|token|auth|bearer|credentials?|creds|cookie|salt|otp|hook)\d*(_|$)`)
	// aboutName is a name such as PASSWORD_FILE or TOKEN_LIMIT, which only speaks of a secret.
	aboutName = lazy(`(?i)^(old)?pwd$|_(file|path|dir|sock|host|port|mode|type|method|name|user(name)?|limit|length|ttl|(auth|token)_url)$`)

	// placeholder matches what servers that check no key tell their users to send.
	placeholder = lazy(`^(?i)((sk|api|key|token|no|not|none|null|nil|n/a|un(used|set)|used|needed|required|ignored|empty|dummy|fake|` +
		`placeholder|test|any(thing)?|whatever|local(host|ai)?|ollama|lm|studio|v?llm|llama(\.?cpp)?|x+)[-_ ]?)+$`)

	hostName = lazy(`^([a-z0-9-]{1,30}\.)+[a-z]{2,11}(:\d{1,5})?$`)
	pathName = lazy(`^(~|\.{1,2})?/`)

	// plainPiece matches a word, a short number, or a short mix such as "x86" or "70b".
	plainPiece = lazy(`^(\p{Lu}?[\p{Ll}\p{Lo}\p{M}]{1,14}|\p{Lu}{1,14}|(\p{Lu}\p{Ll}{1,12}){1,2}\p{Lu}\p{Ll}{3,12}|\d{1,8}|[a-zA-Z]{1,4}\d{1,3}|\d{1,4}[a-zA-Z]{1,3})$`)
	// consonantRun matches more consonants in a row than words have.
	consonantRun = lazy(`(?i)[b-df-hj-np-tv-xz]{6}`)
	word         = lazy(`\pL{2,}`)
	digit        = lazy(`\d`)
)

// lazy compiles a pattern on first use, since most commands need none of these.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// InVariable reports whether the value of an environment variable with these
// names is to be kept secret. Under a name such as PASSWORD it is, however weak.
// Under any other name it is, unless it reads as a setting.
func InVariable(value string, names ...string) bool {
	value = strings.TrimSpace(value)
	named := func(kind func() *regexp.Regexp) bool {
		return slices.ContainsFunc(names, func(name string) bool { return kind().MatchString(name) && !aboutName().MatchString(name) })
	}
	switch {
	case len(value) < minNamedSecret, strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return false
	case named(passwordName):
		return true
	case named(keyName):
		return !IsPlaceholder(value) && !isPath(value)
	default:
		return len(value) >= minUnnamedSecret && !IsPlaceholder(value) && !isSetting(value)
	}
}

// IsPlaceholder reports whether key only fills the place of one, as "unused" or "sk-no-key-required" do.
func IsPlaceholder(key string) bool { return placeholder().MatchString(strings.TrimSpace(key)) }

// isSetting reports whether value is a few words or short numbers, a path, a host or a URL without credentials.
func isSetting(value string) bool {
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		return isPublicURL(u)
	}
	small := len(word().FindAllString(value, maxSettingWords+1)) <= maxSettingWords &&
		len(digit().FindAllString(value, maxSettingDigits+1)) <= maxSettingDigits
	return small && isPlain(value) || isPath(value) || isHost(value)
}

func isPublicURL(u *url.URL) bool {
	if _, hasPassword := u.User.Password(); hasPassword {
		return false
	}
	for name, values := range u.Query() {
		if InVariable(strings.Join(values, " "), name) {
			return false
		}
	}
	return isPlain(u.User.Username()) && isPlain(u.Path) && isPlain(u.Fragment) && isPlain(strings.NewReplacer("=", " ", "&", " ").Replace(u.RawQuery))
}

func isPath(value string) bool { return pathName().MatchString(value) && isPlain(value) }

func isHost(value string) bool {
	_, notAddress := netip.ParseAddr(value)
	_, notAddressAndPort := netip.ParseAddrPort(value)
	return notAddress == nil || notAddressAndPort == nil || hostName().MatchString(value)
}

// isPlain reports whether text is made of words and short numbers, with nothing that looks drawn at random.
func isPlain(text string) bool {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" -_.,:/@~", r) }) {
		if !plainPiece().MatchString(piece) || consonantRun().MatchString(piece) {
			return false
		}
	}
	return true
}
