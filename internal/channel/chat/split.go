package chat

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/rouse/rouse/internal/text/words"
)

// Split cuts Markdown into parts of at most limit UTF-16 units, for a service that reads Markdown itself.
// A paragraph or a code block that fits one part is never cut. A longer one is cut after a line or a word,
// and a code block is then closed, and opened again in the next part. limit must be at least 100.
func Split(markdown string, limit int) (parts []Part) {
	var open strings.Builder
	used := 0
	flush := func() {
		if text := trimEnd(open.String()); text != "" {
			parts = append(parts, Part{Text: strings.TrimLeft(text, "\r\n")})
		}
		open.Reset()
		used = 0
	}
	for _, b := range blocksOf(markdown, limit/4) {
		for _, piece := range b.pieces(limit) {
			if used+Length(trimEnd(piece)) > limit {
				flush()
			}
			open.WriteString(piece)
			used += Length(piece)
		}
	}
	flush()
	return parts
}

func trimEnd(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }

// Length returns the length of a text in UTF-16 units, in which the services count.
func Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// A block is a paragraph with the blank line after it, or a fenced code block.
type block struct {
	text  string
	fence string // if it is code, what closes it; its first line opens it
}

var openingFence = regexp.MustCompile("^(?:([ \t]*`{3,})[^`]*|([ \t]*~{3,}).*\n?)$")

// blocksOf divides text into blocks. A line of more than maxFence bytes opens no code, since there would be no room to repeat it.
func blocksOf(text string, maxFence int) (blocks []block) {
	from, at, fence := 0, 0, ""
	end := func(to int) {
		if to > from {
			blocks = append(blocks, block{text[from:to], fence})
		}
		from, fence = to, ""
	}
	for line := range strings.Lines(text) {
		start, bare := at, strings.TrimSpace(line)
		at += len(line)
		if marks := strings.TrimSpace(fence); marks != "" {
			if strings.HasPrefix(bare, marks) && strings.Trim(bare, marks[:1]) == "" {
				end(at)
			}
		} else if bare == "" {
			end(at)
		} else if m := openingFence.FindStringSubmatch(line[:min(len(line), maxFence)]); m != nil && len(line) <= maxFence {
			end(start)
			fence = m[1] + m[2]
		}
	}
	end(at)
	return blocks
}

// pieces cuts a block that is longer than limit, so that each piece fits.
func (b block) pieces(limit int) (pieces []string) {
	opening, closing := "", ""
	if b.fence != "" {
		first, _, _ := strings.Cut(b.text, "\n")
		opening, closing = first+"\n", "\n"+b.fence+"\n"
	}
	head, rest, blankEnd := "", b.text, len(b.text)-len(trimEnd(b.text))
	for len(words.PrefixBy(rest, limit-Length(head), utf16.RuneLen)) < len(rest)-blankEnd {
		cut := cutAt(words.PrefixBy(rest, limit-Length(head)-Length(closing), utf16.RuneLen))
		piece := rest[:cut]
		if b.fence != "" {
			piece = strings.TrimSuffix(piece, "\n")
		}
		pieces, head, rest = append(pieces, head+piece+closing), opening, rest[cut:]
	}
	return append(pieces, head+rest)
}

// cutAt returns where to cut what fits: after a line or a word in its second half, else at its end, though not inside an escape.
func cutAt(text string) int {
	for _, gap := range []string{"\n", " "} {
		if i := strings.LastIndex(text, gap); i > len(text)/2 {
			return i + 1
		}
	}
	return len(text) - (len(text)-len(strings.TrimRight(text, `\`)))%2
}
