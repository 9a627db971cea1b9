package webhook

import (
	"unicode/utf16"

	"github.com/rouse/rouse/internal/channel/richtext"
)

// slackPayload holds an answer twice. Slack shows the blocks. The text
// is for notifications, and for services that copy the format and read Markdown.
func slackPayload(answer string, formatted bool) map[string]any {
	answer = fit(answer, cutMark, maxSlackUnits, slackSize)
	payload := map[string]any{
		"text":         richtext.Escape(answer),
		"mrkdwn":       false, // it has no escapes, so it would take the underscores of __main__.py
		"unfurl_links": false,
		"unfurl_media": false,
	}
	if formatted {
		if blocks := richtext.Format(answer); len(blocks) > 0 {
			payload["blocks"] = blocks
		}
	}
	return payload
}

// slackSize is the most that r comes to once it is escaped.
func slackSize(r rune) int {
	switch r {
	case '&', '<', '>':
		return len("&amp;")
	case '@':
		return 2
	default:
		return utf16.RuneLen(r)
	}
}
