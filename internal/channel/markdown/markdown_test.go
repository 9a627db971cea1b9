package markdown_test

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/rouse/rouse/internal/channel/markdown"
	"github.com/rouse/rouse/internal/testkit/answers"
)

// outline writes blocks on one line each, with their styles in braces if marked is set.
func outline(blocks []markdown.Block, marked bool) string {
	var lines []string
	for _, b := range blocks {
		line := strings.TrimLeft(b.Number+b.Language+" ", " ") + b.Text + outline(b.Children, marked)
		for _, s := range b.Spans {
			style := s.URL
			for i, on := range []bool{s.Bold, s.Italic, s.Struck, s.Code} {
				if on {
					style += "BISC"[i : i+1]
				}
			}
			if marked && style != "" {
				s.Text = "{" + s.Text + "}" + style
			}
			line += s.Text
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func shown(answer string) string { return outline(markdown.Parse(answer), false) }

// commonMark returns the HTML that another reader makes of text.
func commonMark(t *testing.T, text string) string {
	t.Helper()
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.Strikethrough)).Convert([]byte(text), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestSignsInWordsNumbersAndPathsStayAsWritten(t *testing.T) {
	for _, text := range answers.AsWritten {
		for _, typed := range []string{text, text + " and " + text, "(" + text + ")."} {
			if got := outline(markdown.Parse(typed), true); got != typed {
				t.Errorf("%q became %q", typed, got)
			}
		}
	}
}

func TestMarksThatAreMeantTakeEffect(t *testing.T) {
	for typed, want := range map[string]string{
		"**结果：**正常":                           "{结果：}B正常",
		"这是**“重点”**内容":                        "这是{“重点”}B内容",
		"**마크다운(Markdown)**의":                 "{마크다운(Markdown)}B의",
		"**Total:**42":                        "{Total:}B42",
		"**50%**, *it*, _it_ and ~~no~~.":     "{50%}B, {it}I, {it}I and {no}S.",
		"**5**~~7~~":                          "{5}B{~~7}S",
		"```5":                                "5",
		"* **\n- ---\n- a":                    "**\n———\na",
		"***both*** __two words__":            "{both}BI {two words}B",
		"**6*7*8** in **app/__main__.py**":    "{6*7*8}B in {app/__main__.py}B",
		"**run `a*b*c`**":                     "{run }B{a*b*c}BC",
		"**https://a.example/x_y_**":          "{https://a.example/x_y_}https://a.example/x_y_B",
		"![chart](https://a.example/c.png)":   "{chart}https://a.example/c.png",
		"up 5[1](https://a.example)":          "up 5{[1]}https://a.example",
		"[a][b]\n\n[b]: https://a.example":    "{a}https://a.example\n[b]: {https://a.example}https://a.example",
		"[x](javascript:alert(1)) [y](a/b.c)": "x (javascript:alert(1)) y (a/b.c)",
		"1. a\n1. b\n7. c\n\n2024) d":         "1. a\n1. b\n7. c\n2024) d",
	} {
		if got := outline(markdown.Parse(typed), true); got != want {
			t.Errorf("%q\ngot  %q\nwant %q", typed, got, want)
		}
	}
}

func TestATableKeepsEveryCell(t *testing.T) {
	var got []string
	for _, row := range markdown.Parse("| a | b |\n|:--|--:|\n| `x|y` | 1 \\| 2 | extra |\n| short |")[0].Rows {
		for _, cell := range row {
			got = append(got, outline([]markdown.Block{{Spans: cell.Spans}}, false)+":"+cell.Align)
		}
	}
	if want := []string{"a:left", "b:right", "x|y:left", "1 | 2:right", "extra:", "short:left"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFormattingKeepsWordsAndNumbers(t *testing.T) { answers.KeepsWords(t, shown) }

// soup makes answers of marks, words and the given pieces, in any order.
func soup(pieces ...string) *rapid.Generator[string] {
	pieces = append(pieces, "*", "**", "_", "__", "~", "~~", "`", "```", "\\", "[", "]", "(", ")", "!", "#", ">", "-", "+", "=", "|", ":", ".", "<", "&",
		" ", " ", "    ", "\t", "\n", "\n", "\n\n", "\r\n", "\n- ", "\n1. ", "\n> ", "\n|-|\n", "\n* ", "---", "a", "word", "é", "5", "20")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 3, 40), func(s []string) string { return strings.Join(s, "") })
}

func TestNoMarksJoinSplitOrDropWordsOrNumbers(t *testing.T) {
	word, random := regexp.MustCompile(`[\pL\pN]+`), soup()
	for seed := range 5000 {
		typed := random.Example(seed)
		if got := shown(typed); !slices.Equal(word.FindAllString(got, -1), word.FindAllString(typed, -1)) {
			t.Errorf("%q became %q", typed, got)
		}
	}
}

func TestAnotherReaderKeepsTheWordsOfAnEscapedAnswer(t *testing.T) {
	item, tag := regexp.MustCompile(`<ol start="(\d+)">`), regexp.MustCompile(`<[^>]*>`)
	answers.KeepsWords(t, func(answer string) string {
		page := commonMark(t, markdown.Escape(markdown.WithoutImages(answer)))
		return html.UnescapeString(tag.ReplaceAllString(item.ReplaceAllString(page, "$1."), ""))
	})
}

func TestOrdinaryMarkdownNeedsNoEscapes(t *testing.T) {
	const typed = "# Report\n\n**Done:** 2 * 3, snake_case, `a*b*c` and [a link](https://a.example/x_y_).\n\n1. a\n2. b\n\n> c\n\n| a | b |\n|---|---|\n| 1 | 2 |"
	if got := markdown.PadMarks(markdown.Escape(typed)); got != typed {
		t.Errorf("got %q", got)
	}
}

func TestAnotherReaderSeesPaddedMarks(t *testing.T) {
	for typed, want := range map[string]string{"**结果：**正常": "<strong>结果：</strong>正常", "> a\n> 是**“重点”**的": "是<strong>“重点”</strong>的"} {
		if got := strings.ReplaceAll(commonMark(t, markdown.PadMarks(typed)), "\u2060", ""); !strings.Contains(got, want) {
			t.Errorf("%q became %q", typed, got)
		}
	}
}

func TestAnImageBecomesALink(t *testing.T) {
	for typed, want := range map[string]string{
		"> a\n> ![chart](https://a.example/c.png)":     "> a\n> [chart](https://a.example/c.png)",
		"![](https://a.example/c.png)":                 "[https://a.example/c.png](https://a.example/c.png)",
		"![c][1]\n\n[1]: https://a.example/c.png":      "[c][1]\n\n[1]: https://a.example/c.png",
		"Wow![this](https://a.example)":                "Wow!\u2060[this](https://a.example)",
		"`vec![1]`\n\n[docs](https://a.example) ![no]": "`vec![1]`\n\n[docs](https://a.example) ![no]",
	} {
		if got := markdown.WithoutImages(typed); got != want {
			t.Errorf("%q\ngot  %q\nwant %q", typed, got, want)
		}
	}
}

func TestAnotherReaderFindsNoImage(t *testing.T) {
	random, images := soup("![", "![", "![a]", "](https://a.example/c.png)", "](//a.example)", "\n\n[a]: https://a.example\n", "<div>"), 0
	for seed := range 3000 {
		typed := random.Example(seed)
		images += strings.Count(commonMark(t, typed), "<img")
		linked := markdown.WithoutImages(typed)
		for _, sent := range []string{linked, markdown.Escape(linked), markdown.PadMarks(linked)} {
			if strings.Contains(commonMark(t, sent), "<img") {
				t.Fatalf("%q became %q", typed, sent)
			}
		}
	}
	if images < 100 {
		t.Errorf("only %d images were tried", images)
	}
}

// BenchmarkParse reports the same speed at both sizes as long as time is in step with length.
func BenchmarkParse(b *testing.B) {
	for _, size := range []int{markdown.MaxLength / 9, markdown.MaxLength * 8 / 9} {
		for name, answer := range answers.Costly(size) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(answer)))
				for b.Loop() {
					markdown.Parse(answer)
				}
			})
		}
	}
}
