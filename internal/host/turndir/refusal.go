package turndir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/rouse/rouse/internal/rules/tools"
)

// maxRefusalsFile is well above what the tools write before they end a turn.
const maxRefusalsFile = 64 << 10

// OnTooManyRefusals calls end, from another goroutine, when a tool finds that the turn
// has had too many refusals. It is called after [Dir.Begin], and stop before [Dir.End].
//
// The tool says so by writing to a pipe in the folder. rouse waits for one byte and
// ignores its value, so all that an agent can do with the pipe is to end its own turn.
func (d Dir) OnTooManyRefusals(end func()) (stop func(), err error) {
	if stop, err = d.listen(endPipe, 1, end); err != nil {
		return nil, fmt.Errorf("make the pipe %s: %w", d.path(endPipe), err)
	}
	return stop, nil
}

// refuse records a refusal, and has rouse end the turn if that makes too many.
func (d Dir) refuse(earlier tools.Refusals, r tools.Refusal) error {
	f, err := d.open(refusalsFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(f).Encode(r), f.Close()); err != nil || !append(earlier, r).TooMany() {
		return err
	}
	d.ring(endPipe)
	return nil
}

// refusals returns the turn's refusals so far. It stops at the first malformed line.
func (d Dir) refusals() (all tools.Refusals) {
	f, err := d.open(refusalsFile, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer f.Close()
	for lines := json.NewDecoder(io.LimitReader(f, maxRefusalsFile)); ; {
		var r tools.Refusal
		if lines.Decode(&r) != nil || r.Reason == "" {
			return all
		}
		all = append(all, r)
	}
}
