package api

// An Answer is a turn's answer in a list.
type Answer struct {
	Turn     int64  `json:"turn"`
	Agent    string `json:"agent"`
	Schedule string `json:"schedule,omitempty" doc:"The id of the schedule whose turn it was."`
	Title    string `json:"title,omitempty" doc:"That schedule's."`
	EndedAt  Time   `json:"endedAt"`
	Partial  bool   `json:"partial" doc:"The blocks hold only the start of the answer, or the part that a search has matched."`
	Formatted
}

// Formatted is an answer that was read as Markdown. It is a tree of plain text, and holds no HTML.
type Formatted struct {
	Blocks []Block `json:"blocks" nullable:"false"`
}

// A Block is a paragraph, or something else that begins on a line of its own.
type Block struct {
	Kind     string  `json:"kind" enum:"paragraph,heading,code,rule,quote,list,item,table"`
	Spans    []Span  `json:"spans,omitempty" nullable:"false" doc:"Of a paragraph or a heading."`
	Children []Block `json:"children,omitempty" nullable:"false" doc:"Of a quote, a list or an item."`
	Rows     []Row   `json:"rows,omitempty" nullable:"false" doc:"Of a table. The first is its header."`
	Text     string  `json:"text,omitempty" doc:"Of code."`
	Number   string  `json:"number,omitempty" doc:"Of an item, as it was typed. A bullet has none."`
	Level    int     `json:"level,omitempty" doc:"Of a heading, from 1 to 6."`
}

// A Row is one row of a table.
type Row struct {
	Cells []Cell `json:"cells" nullable:"false"`
}

// A Cell is one cell of a table.
type Cell struct {
	Spans []Span `json:"spans" nullable:"false"`
	Align string `json:"align,omitempty" enum:"left,right,center"`
}

// A Span is text in one style.
type Span struct {
	Text   string `json:"text"`
	Bold   bool   `json:"bold,omitempty"`
	Italic bool   `json:"italic,omitempty"`
	Struck bool   `json:"struck,omitempty"`
	Code   bool   `json:"code,omitempty"`
	URL    string `json:"url,omitempty" doc:"It starts with http://, https:// or mailto:."`
}
