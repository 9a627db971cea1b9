package turndir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/wake"
)

// FromEnv returns the folder of the turn that this process is part of.
func FromEnv() (Dir, error) {
	dir := os.Getenv(Env)
	if dir == "" {
		return "", fmt.Errorf("%s is not set: the tools work only inside a turn that rouse runs. From a shell, use `rouse schedule`", Env)
	}
	return Dir(dir), nil
}

// Tools returns the tools that the running turn offers.
func (d Dir) Tools() ([]wake.Tool, error) {
	t, err := d.turn()
	return t.Tools, err
}

// Call is the agent's side of a tool call: it checks the call, records it or its
// refusal, and returns the answer for the model.
func (d Dir) Call(name string, args []byte, now time.Time) (string, error) {
	t, err := d.turn()
	if err != nil {
		return "", err
	}
	f, err := d.open(requestsFile, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return "", err
	}
	defer f.Close()
	// Agents call tools in parallel, and each call must see those before it.
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", requestsFile, err)
	}

	earlier := d.refusals()
	if earlier.TooMany() {
		return "", tools.ErrRefusedTooOften
	}
	answer, err := d.call(t, f, name, args, now)
	if err != nil {
		return "", errors.Join(err, d.refuse(earlier, tools.NewRefusal(name, err)))
	}
	return answer, nil
}

// call checks a call against those in the request file, and adds it there if it is accepted.
func (d Dir) call(t turn, f *os.File, name string, args []byte, now time.Time) (string, error) {
	request, line, err := encodeRequest(name, args)
	if err != nil {
		return "", err
	}
	session := tools.NewSession(t.Snapshot)
	whole := readRequests(f, func(earlier tools.Request, err error) {
		if err == nil {
			_, _ = session.Replay(earlier) // a refused line counts for nothing, here as in the settle
		}
	})
	outcome, err := session.Call(request, now)
	if err != nil {
		return "", err
	}
	if !whole {
		return "", errLongFile
	}
	if attach, ok := outcome.Effect.(tools.Attach); ok {
		if err := d.copyIn(attach, t.Readable); err != nil {
			return "", attach.Refuse(err)
		}
	}
	return outcome.Answer, appendLine(f, line)
}

func (d Dir) turn() (turn, error) {
	var t turn
	f, err := d.open(turnFile, os.O_RDONLY)
	if errors.Is(err, os.ErrNotExist) {
		return t, errors.New("no turn is running in this conversation, so the tools cannot be used now")
	}
	if err != nil {
		return t, err
	}
	defer f.Close()
	if err := json.NewDecoder(io.LimitReader(f, maxFile)).Decode(&t); err != nil {
		return t, fmt.Errorf("read %s: %w", turnFile, err)
	}
	return t, nil
}

func encodeRequest(name string, args []byte) (tools.Request, []byte, error) {
	request := tools.Request{Tool: name, Args: args}
	if len(bytes.TrimSpace(args)) == 0 {
		request.Args = []byte("{}")
	}
	if len(args) > MaxLine {
		return request, nil, errLongLine
	}
	line, err := json.Marshal(request)
	if err != nil {
		return request, nil, errors.New(`the arguments are not valid JSON; send them as {"name": "value"}`)
	}
	line = append(line, '\n')
	request, err = parseRequest(line) // what is checked is exactly what the settle will read
	return request, line, err
}

// appendLine adds a line, after a newline if the file does not end in one.
func appendLine(f *os.File, line []byte) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if _, _ = f.ReadAt(last, info.Size()-1); last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	if info.Size()+int64(len(line)) >= maxFile {
		return errLongFile
	}
	_, err = f.Write(line)
	return err
}
