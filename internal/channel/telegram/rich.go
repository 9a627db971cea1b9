package telegram

import (
	"encoding/json"
	"strings"

	"github.com/rouse/rouse/internal/channel/chat"
)

// A richBlock has the fields of all the Bot API's kinds of RichBlock, so a kind that Telegram adds later is read as far as it has the same fields.
type richBlock struct {
	Type       string      `json:"type"`
	Summary    any         `json:"summary"` // like Text, Credit and Caption, a RichText
	Text       any         `json:"text"`
	Credit     any         `json:"credit"`
	Caption    any         `json:"caption"`
	Expression string      `json:"expression"`
	Language   string      `json:"language"`
	Blocks     []richBlock `json:"blocks"`
	Items      []struct {
		Label       string      `json:"label"`
		HasCheckbox bool        `json:"has_checkbox"`
		Checked     bool        `json:"is_checked"`
		Blocks      []richBlock `json:"blocks"`
	} `json:"items"`
	Cells [][]struct {
		Text any `json:"text"`
	} `json:"cells"`
	attachments
}

// readRich returns the text of a message that was made in Telegram's editor. Quotations, links' targets and files go to c.
func (c *content) readRich(raw json.RawMessage) string {
	var rich richBlock
	if err := json.Unmarshal(raw, &rich); err != nil {
		c.enclosed.Add("A part of the message could not be read", err.Error())
	}
	return c.blocks(rich.Blocks, "\n\n")
}

func (c *content) blocks(blocks []richBlock, gap string) string {
	var texts []string
	for _, b := range blocks {
		if text := c.block(b); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, gap)
}

// block returns a block as Markdown.
func (c *content) block(b richBlock) string {
	c.attach(b.attachments)
	lines := []string{c.inline(b.Summary), c.inline(b.Text), b.Expression, c.blocks(b.Blocks, "\n\n")}
	for _, item := range b.Items {
		label := item.Label
		if item.Checked {
			label += " [x]"
		} else if item.HasCheckbox {
			label += " [ ]"
		}
		lines = append(lines, label+" "+strings.ReplaceAll(c.blocks(item.Blocks, "\n"), "\n", "\n  "))
	}
	for _, row := range b.Cells {
		var cells []string
		for _, cell := range row {
			cells = append(cells, c.inline(cell.Text))
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	text := chat.Lines(append(lines, c.inline(b.Caption), c.inline(b.Credit))...)
	switch {
	case strings.HasSuffix(b.Type, "quote"):
		c.enclosed.Add("Quoted", text)
		return ""
	case b.Type == "pre":
		return "```" + b.Language + "\n" + text + "\n```"
	case b.Type == "heading":
		return "# " + text
	default:
		return text
	}
}

// inline returns the words of a RichText, which is a string, a list, or an object around more of it.
func (c *content) inline(rich any) string {
	switch rich := rich.(type) {
	case string:
		return rich
	case []any:
		var b strings.Builder
		for _, piece := range rich {
			b.WriteString(c.inline(piece))
		}
		return b.String()
	case map[string]any:
		c.enclosed.Add("Link", c.inline(rich["url"]))
		return c.inline([]any{rich["text"], rich["alternative_text"], rich["expression"]})
	default:
		return ""
	}
}
