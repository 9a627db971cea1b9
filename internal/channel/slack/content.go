package slack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/channel/chat"
)

// content is a message, with the sender's own words apart from all that somebody else may have written.
type content struct {
	me       identity
	own      strings.Builder
	mentions bool // the own words mention the bot
	enclosed chat.Enclosed
	files    []sharedFile
}

// ownWords leaves out a mention that only calls the bot.
func (c *content) ownWords() string {
	text := strings.TrimSpace(c.own.String())
	if rest, called := strings.CutPrefix(text, "@"+c.me.Name); called && c.mentions {
		return strings.TrimSpace(strings.TrimLeft(rest, ":,"))
	}
	return text
}

func (c *content) attach(files []sharedFile) {
	for _, f := range files {
		if f.External {
			c.enclosed.Name(f.Name + " " + f.URL)
		} else {
			c.files = append(c.files, f)
		}
	}
}

// user returns a mention as text. It gives the id, since anybody can choose any name.
func (c *content) user(id string, own bool) string {
	if id != c.me.User {
		return "@" + id
	}
	c.mentions = c.mentions || own
	return "@" + c.me.Name
}

// link returns what a link shows, and encloses a target that this hides.
func (c *content) link(target, label string) string {
	if label != "" && !slices.Contains([]string{label, "http://" + label, "mailto:" + label, "tel:" + label}, target) {
		c.enclosed.Add("Link", target)
	}
	return cmp.Or(label, target)
}

// A node is a block, or any part of one.
type node struct {
	Type     string          `json:"type"`
	ID       string          `json:"block_id"`
	Text     json.RawMessage `json:"text"`  // a string, or a node
	Style    json.RawMessage `json:"style"` // a list's is a string, and a text's an object
	Elements []node          `json:"elements"`
	Fields   []node          `json:"fields"`
	Rows     [][]node        `json:"rows"`

	Border int `json:"border"` // 1 for a list or code in a quotation
	Indent int `json:"indent"`
	Offset int `json:"offset"` // how many items of a numbered list came before

	URL      string `json:"url"`
	User     string `json:"user_id"`
	Channel  string `json:"channel_id"`
	Group    string `json:"usergroup_id"`
	Range    string `json:"range"` // of a broadcast, such as "here"
	Name     string `json:"name"`  // of an emoji
	Unicode  string `json:"unicode"`
	Fallback string `json:"fallback"`
}

func (n node) text() string {
	var text string
	var inner struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(n.Text, &text) != nil && json.Unmarshal(n.Text, &inner) == nil {
		return inner.Text
	}
	return text
}

// readRich reads a block that Slack's editor has made.
func (c *content) readRich(block node) {
	for _, section := range block.Elements {
		if section.Type == "rich_text_quote" || section.Border > 0 {
			c.enclosed.Add("Quoted", strings.TrimSpace(c.section(section, false)))
		} else {
			c.own.WriteString(strings.TrimSuffix(c.section(section, true), "\n") + "\n")
		}
	}
}

// section returns a paragraph, a list or code as Markdown. own tells that it is the sender's own words.
func (c *content) section(n node, own bool) string {
	const maxIndent = 8
	var text strings.Builder
	for i, e := range n.Elements {
		if n.Type != "rich_text_list" {
			text.WriteString(c.inline(e, own))
			continue
		}
		mark := "- "
		if string(n.Style) == `"ordered"` {
			mark = strconv.Itoa(n.Offset+i+1) + ". "
		}
		text.WriteString(strings.Repeat("    ", min(max(n.Indent, 0), maxIndent)) + mark + c.section(e, own) + "\n")
	}
	if n.Type == "rich_text_preformatted" {
		return "```\n" + text.String() + "\n```"
	}
	return text.String()
}

func (c *content) inline(n node, own bool) string {
	switch n.Type {
	case "user":
		return c.user(n.User, own)
	case "channel":
		return "#" + n.Channel
	case "usergroup", "broadcast":
		return "@" + n.Group + n.Range
	case "emoji":
		return emoji(n)
	case "link":
		return c.link(n.URL, n.text())
	case "text", "date":
		return styled(n)
	default: // such as the chip for a pasted link, which shows a title that somebody else chose
		c.enclosed.Add("Attached", cmp.Or(n.text(), n.Fallback))
		return n.URL
	}
}

func styled(n node) string {
	var style struct{ Code, Strike bool }
	_ = json.Unmarshal(n.Style, &style) // most have none
	switch text := cmp.Or(n.text(), n.Fallback); {
	case style.Strike: // without the marks, it would say what was taken back
		return "~~" + text + "~~"
	case style.Code:
		return "`" + text + "`"
	default:
		return text
	}
}

func emoji(n node) string {
	var runes []rune
	for point := range strings.SplitSeq(n.Unicode, "-") {
		r, err := strconv.ParseInt(point, 16, 32)
		if err != nil {
			return ":" + n.Name + ":"
		}
		runes = append(runes, rune(r))
	}
	return string(runes)
}

// dataOf returns the text in blocks of any type, such as a bot's sections or a pasted table.
func (c *content) dataOf(nodes ...node) string {
	var lines []string
	for _, n := range nodes {
		if strings.HasPrefix(n.Type, "rich_text_") {
			lines = append(lines, c.section(n, false))
			continue
		}
		lines = append(lines, c.unescape(n.text(), false), c.dataOf(n.Elements...), c.dataOf(n.Fields...))
		for _, row := range n.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = c.dataOf(cell)
			}
			lines = append(lines, strings.Join(cells, " | "))
		}
	}
	return strings.TrimSpace(chat.Lines(lines...))
}

// readMarkup reads a text in Slack's own markup, where ">" quotes a line and ">>>" all that follows.
func (c *content) readMarkup(text string) {
	var quoted strings.Builder
	inCode, quotesRest := false, false
	for line := range strings.Lines(text) {
		quotesRest = quotesRest || !inCode && strings.HasPrefix(line, "&gt;&gt;&gt;")
		if rest, marked := strings.CutPrefix(line, "&gt;"); quotesRest || marked && !inCode {
			quoted.WriteString(c.unescape(strings.TrimPrefix(rest, "&gt;&gt;"), false))
			continue
		}
		c.own.WriteString(c.unescape(line, true))
		inCode = inCode != (strings.Count(line, "```")%2 == 1)
	}
	c.enclosed.Add("Quoted", strings.TrimSpace(quoted.String()))
}

var (
	markup   = regexp.MustCompile(`<[^<>]+>|&(amp|lt|gt);`)
	entities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// unescape returns a text as people read it: without entities, and with no angle brackets around mentions and links.
func (c *content) unescape(text string, own bool) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		if found[0] == '&' {
			return entities.Replace(found)
		}
		target, label, _ := strings.Cut(entities.Replace(found[1:len(found)-1]), "|")
		switch {
		case strings.HasPrefix(target, "@"):
			return c.user(target[1:], own)
		case strings.HasPrefix(target, "#"):
			return target
		case strings.HasPrefix(target, "!"):
			return cmp.Or(label, "@"+target[1:])
		default:
			return c.link(target, label)
		}
	})
}
