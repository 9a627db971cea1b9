package turndir

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"syscall"

	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// SeenEnv is the variable that tells `rouse tool` that the runner sees the call and reports it itself.
const SeenEnv = "ROUSE_RUNNER_SEES_CALL"

const (
	maxRecordedText  = wake.MaxBody / 2 // so that an input and a result fit a line, with every byte escaped
	maxRecordedCalls = 2 * tools.MaxRequests
)

// A recordedCall is a line of calls.jsonl.
type recordedCall struct {
	Tool, Input string
	Result      wake.ToolResult
}

// Tell records a call and its result for the turn's transcript. It books nothing, and ignores errors.
func (d Dir) Tell(tool, input string, result wake.ToolResult) {
	if _, err := d.turn(); err != nil {
		return
	}
	f, err := d.open(callsFile, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return
	}
	defer f.Close()
	result.Text = words.Shorten(result.Text, maxRecordedText)
	line, _ := json.Marshal(recordedCall{tool, words.Shorten(input, maxRecordedText), result}) // it holds only text
	if syscall.Flock(int(f.Fd()), syscall.LOCK_EX) == nil && appendLine(f, append(line, '\n')) == nil {
		d.ring(calledPipe)
	}
}

// OnCalls passes each call that [Dir.Tell] records to told, from another goroutine. When stop
// returns, all have been passed. It is called after [Dir.Begin], and stop before [Dir.End].
func (d Dir) OnCalls(told func(tool, input string, result wake.ToolResult)) (stop func()) {
	calls := &callReader{dir: d, told: told}
	stopListening, err := d.listen(calledPipe, maxRecordedCalls, calls.catchUp)
	if err != nil { // some file systems have no pipes
		return calls.catchUp
	}
	return func() {
		stopListening()
		calls.catchUp()
	}
}

// A callReader reads calls.jsonl as it grows, in bounded time and memory.
type callReader struct {
	dir    Dir
	told   func(tool, input string, result wake.ToolResult)
	offset int64
	lines  int
}

func (r *callReader) catchUp() {
	if r.lines == maxRecordedCalls || r.dir.replaced() {
		return
	}
	f, err := r.dir.open(callsFile, os.O_RDONLY)
	if err != nil {
		return
	}
	defer f.Close()
	lines := bufio.NewScanner(io.NewSectionReader(f, r.offset, maxFile-r.offset))
	lines.Buffer(nil, MaxLine)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { // a line that is half written waits for its end
		if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
			return end, data[:end], nil
		}
		return 0, nil, nil
	})
	for ; r.lines < maxRecordedCalls && lines.Scan(); r.lines++ {
		r.offset += int64(len(lines.Bytes()))
		var c recordedCall
		if json.Unmarshal(lines.Bytes(), &c) == nil && c.Tool != "" {
			r.told(c.Tool, c.Input, c.Result)
		}
	}
}
