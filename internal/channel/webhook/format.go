package webhook

import (
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/markdown"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// What each service takes in one message.
const (
	maxSlackUnits   = 40_000
	maxDiscordUnits = 2000
	maxNtfyBytes    = 4000 // from 4,096 on, ntfy makes an attachment of a message
	maxTitleBytes   = 200
)

const (
	cutMark = "\n… (cut; the rest is in rouse history)"

	// suppressEmbeds keeps Discord from fetching whatever URL a model was led to write.
	suppressEmbeds = 1 << 2
)

// innerFence matches three backticks within a line. Discord ends a code block even there, so the rest of a call could hide in markup.
var innerFence = regexp.MustCompile("[^\n`]`{3,}")

// encode returns the body of a delivery, and the headers that describe it.
// Without blocks, Slack gets the text alone.
func (f Format) encode(d wake.Delivery, blocks bool) ([]byte, http.Header, error) {
	text, title := d.Text, cmp.Or(d.Topic, d.Agent)
	if d.Kind == "answer" {
		if title = channel.Author(d); f == Slack || f == Discord {
			text = channel.WithByline(d)
		}
	}
	text = markdown.WithoutImages(text)
	var payload map[string]any
	switch f {
	case Ntfy:
		title = fit(strings.Join(strings.Fields(title), " "), "…", maxTitleBytes, utf8.RuneLen)
		body, contentType := ntfyBody(text)
		return []byte(body), http.Header{"Content-Type": {contentType}, "Title": {mime.BEncoding.Encode("UTF-8", title)}}, nil
	case Slack:
		payload = slackPayload(text, blocks)
	case Discord:
		if d.Kind == "approval" {
			text = innerFence.ReplaceAllStringFunc(text, func(found string) string { return strings.ReplaceAll(found, "`", markdown.WordJoiner+"`") })
		}
		payload = map[string]any{
			"content":          fit(markdown.Escape(text), cutMark, maxDiscordUnits, utf16.RuneLen),
			"allowed_mentions": map[string]any{"parse": []string{}},
			"flags":            suppressEmbeds,
		}
	default:
		payload = map[string]any{"id": d.ID, "kind": d.Kind, "agent": d.Agent, "channel": d.To, "time": d.Time, "text": text}
		if d.Job != "" {
			payload["job"] = d.Job
		}
	}
	body, err := json.Marshal(payload)
	return body, http.Header{"Content-Type": {"application/json"}}, err
}

// ntfyBody asks for Markdown unless that would change the text, as it would 6*7*8.
// Escapes would not do, since not every client of ntfy reads Markdown.
func ntfyBody(text string) (body, contentType string) {
	if body = fit(markdown.PadMarks(text), cutMark, maxNtfyBytes, utf8.RuneLen); markdown.Escape(body) == body {
		return body, "text/markdown"
	}
	return fit(text, cutMark, maxNtfyBytes, utf8.RuneLen), "text/plain; charset=utf-8"
}

// fit returns text if its size is within limit, and else its start and mark.
func fit(text, mark string, limit int, size func(rune) int) string {
	if words.PrefixBy(text, limit, size) == text {
		return text
	}
	for _, r := range mark {
		limit -= size(r)
	}
	return words.PrefixBy(text, limit, size) + mark
}
