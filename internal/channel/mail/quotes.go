package mail

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// A separator starts text that is not the sender's and has no marked end:
	// words between dashes in any language, or Apple Mail's sentence.
	separator = regexp.MustCompile(`(?i)^(-{4,} ?[^-|+\s][^|]* ?-{4,}|-{2,} ?(original|forwarded) message.*|begin forwarded message:)$`)
	// Outlook and others start such text with a block of headers alone.
	fromField   = regexp.MustCompile(`(?i)^\*?(from|von|de|da|van|från|fra|od|от|发件人|寄件者|差出人|보낸 사람)\s?[:：]`)
	headerField = regexp.MustCompile(`^\*?\pL[\pL -]{0,20}[:：]`)
	rule        = regexp.MustCompile(`^[_-]{10,}$`)
	// An attribution says who wrote what follows, and when.
	attribution = regexp.MustCompile(`(?i)^(on|am|le|el|il|op|em|den) .*\d.* (wrote|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev)( .*)?:$`)
	signedLine  = regexp.MustCompile(`(?i)(@.*|\bwrote|\bwrites):$`)
)

// splitQuotes separates what a sender wrote from what they quoted or forwarded.
// Words written between or below > quotes are their own. When in doubt, text
// counts as quoted: the agent still reads it, but not as an instruction.
func splitQuotes(text string) (own, quoted string) {
	lines := strings.Split(text, "\n")
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = strings.Join(strings.Fields(line), " ")
	}
	var mine, theirs []string
	for i := 0; i < len(lines); {
		if n := quotedLines(bare[i:]); n > 0 {
			theirs = append(theirs, lines[i:i+n]...)
			i += n
			continue
		}
		if bare[i] != "" || len(mine) > 0 && mine[len(mine)-1] != "" {
			mine = append(mine, strings.TrimRight(lines[i], " \t"))
		}
		i++
	}
	return strings.TrimSpace(strings.Join(mine, "\n")), strings.TrimSpace(strings.Join(theirs, "\n"))
}

func hasQuotes(text string) bool {
	_, quoted := splitQuotes(text)
	return quoted != ""
}

// quotedLines returns how many of the first lines are not the sender's.
func quotedLines(lines []string) int {
	switch first := lines[0]; {
	case first == "":
		return 0
	case isQuote(first):
		return 1
	case separator.MatchString(first), startsHeaders(lines), rule.MatchString(first) && startsHeaders(skipBlank(lines[1:])):
		return len(lines)
	}
	for n := 1; n <= min(2, len(lines)); n++ { // a long attribution is wrapped
		if !attribution.MatchString(strings.Join(lines[:n], " ")) || n == 2 && attribution.MatchString(lines[1]) {
			continue
		}
		if startsQuote(lines[n:]) {
			return n
		}
		return len(lines)
	}
	if signedLine.MatchString(lines[0]) && startsQuote(lines[1:]) {
		return 1
	}
	return 0
}

func isQuote(line string) bool { return strings.HasPrefix(line, ">") }

func startsQuote(lines []string) bool {
	lines = skipBlank(lines)
	return len(lines) > 0 && isQuote(lines[0])
}

// startsHeaders recognizes a block of headers by its From, or in any language by an
// address in the first of three fields.
func startsHeaders(lines []string) bool {
	if len(lines) < 2 || !headerField.MatchString(lines[0]) {
		return false
	}
	next := lines[1:min(3, len(lines))]
	if fromField.MatchString(lines[0]) {
		return slices.ContainsFunc(next, headerField.MatchString)
	}
	return strings.Contains(lines[0], "@") && len(next) == 2 && headerField.MatchString(next[0]) && headerField.MatchString(next[1])
}

func skipBlank(lines []string) []string {
	for len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	return lines
}
