package mail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message"
)

// someMultipart is the type of a multipart mail whose subtype is not signed.
const someMultipart = "multipart/x-unsigned"

// checkForm checks the fields that say how to read a body. Many signatures leave them out, and with others
// in their place, quoted text reads as the sender's own. The body is always signed, so each field that is not
// must fit it. The error says which does not. A multipart's subtype cannot be checked, and is replaced in h.
func checkForm(h *message.Header, covered coverage, body []byte) error {
	body = body[:min(len(body), maxText)]
	mediaType, params := contentType(*h)
	_, attached := attachment(*h, params)
	hasParts, misfit := strings.HasPrefix(mediaType, "multipart/"), ""
	switch {
	case attached && (!covered.has("Content-Type") || !covered.has("Content-Disposition")):
		return errors.New("it claims to be one attached file, in a header that the sender's signature does not cover")
	case !covered.has("Content-Transfer-Encoding") && !hasParts && !encodingFits(transferEncoding(*h), body):
		misfit = "Content-Transfer-Encoding"
	case covered.has("Content-Type"):
	case hasParts && boundaryFits(params["boundary"], body):
		h.SetContentType(someMultipart, map[string]string{"boundary": params["boundary"]})
	case !textFits(*h, mediaType, params["charset"], body):
		misfit = "Content-Type"
	}
	if misfit != "" {
		return fmt.Errorf("the sender's signature does not cover its %s, which does not fit its body", misfit)
	}
	return nil
}

// A signature need not cover blanks, so these allow them wherever they can be added.
var (
	onlyBase64 = regexp.MustCompile(`\A\s*(?:[A-Za-z0-9+/=]+\s*\n)*[A-Za-z0-9+/=]*\s*\z`)
	base64Line = regexp.MustCompile(`\A\s*[A-Za-z0-9+/]{60}`)
	// escapedMark, if it were decoded, would end a quote. Encoders have no need to write it.
	escapedMark = regexp.MustCompile(`(?im)^>.*=0[ad]|=3c`)
	// softBreak, if it were not decoded, would end a quote or hide its mark.
	softBreak          = regexp.MustCompile(`(?m)^(?:>.*|.{50,})=[ \t\r]*$|=3D"`)
	notQuotedPrintable = regexp.MustCompile(`[^\x00-\x7f]|=(?:[^[:xdigit:]\s]|[[:xdigit:]][^[:xdigit:]]|[ \t]+\S)`)

	// firstPart allows only the note for old mail programs above the first boundary.
	firstPart = regexp.MustCompile(`(?i)\A\s*(?:this\s.*(?:mime|multi-?part).*\n(?:[^\n-].*\n)?\s*)?--(\S.*?)\s*\n(?:content-|mime-version)`)
	anyPart   = regexp.MustCompile(`(?im)^--\S.*\n(?:content-|mime-version)`)
	htmlStart = regexp.MustCompile(`(?i)\A\x{FEFF}?\s*(?:<[!?]|<[a-z]+\d?[\s/>])`)
	htmlQuote = regexp.MustCompile(`(?i)</blockquote>|gmail_quote|divRplyFwdMsg`)
)

func encodingFits(encoding string, body []byte) bool {
	switch {
	case encoding == base64Encoding:
		return onlyBase64.Match(body)
	case base64Line.Match(body) && onlyBase64.Match(body):
		return false
	case encoding == quotedPrintable:
		return !escapedMark.Match(body)
	}
	return !softBreak.Match(body) || notQuotedPrintable.Match(body)
}

func boundaryFits(boundary string, body []byte) bool {
	match := firstPart.FindSubmatch(body)
	return match != nil && string(match[1]) == boundary
}

// textFits reports whether a body is one text of the given type and charset.
func textFits(h message.Header, mediaType, label string, body []byte) bool {
	decode := func(h message.Header, label string, data []byte) []byte {
		text, _ := io.ReadAll(decoded(h, label, data)) // damage is for the reading itself to report
		return text
	}
	const marks, escape = "> <a>\n", 0x1b // ISO-2022-JP writes all its letters in ASCII, after an escape
	plain, want := decode(h, "", body), "text/plain"
	if htmlStart.Match(plain) {
		want = "text/html"
	} else if htmlQuote.Match(plain) { // it could be either, and its writer could be a stranger
		return false
	}
	isUTF8 := utf8.Valid(plain) && !bytes.ContainsRune(plain, escape)
	return mediaType == want && !anyPart.Match(body) && string(decode(message.Header{}, label, []byte(marks))) == marks &&
		(!isUTF8 || bytes.Equal(decode(h, label, body), plain))
}
