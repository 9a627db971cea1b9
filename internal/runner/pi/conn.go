package pi

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

// maxLine is generous because one record repeats a whole run, images included.
const maxLine = 64 << 20

// A conn is a running pi.
type conn struct {
	*runner.Link
	records chan record // closed once pi has ended

	messages int // in the history that it started with
}

func launch(ws *workspace.Workspace, spec workspace.Spec) (*conn, error) {
	link, err := runner.Launch(ws, spec, maxLine)
	if err != nil {
		return nil, err
	}
	c := &conn{Link: link, records: make(chan record)}
	go func() {
		defer close(c.records)
		c.End(c.read())
	}()
	return c, nil
}

// read delivers records until pi's output ends or makes no sense.
func (c *conn) read() error {
	for {
		line, err := c.ReadLine()
		if err != nil {
			return err
		}
		rec, err := parse(line)
		if err != nil {
			return err
		}
		c.records <- rec
	}
}

func (c *conn) send(cmd command) {
	line, _ := json.Marshal(cmd) // it holds only text, bytes and booleans
	c.Send(append(line, '\n'))
}

// awaitReady waits until pi has loaded its history and takes commands.
func (c *conn) awaitReady(ctx context.Context, turn wake.Turn) error {
	defer c.Bind(ctx)()
	c.send(command{Type: "get_state"})
	var asked string
	for rec := range c.records {
		switch {
		case rec.isDialog():
			asked = rec.Title
			c.answerDialog(rec, turn)
		case rec.Type == "response":
			c.messages = rec.Data.MessageCount
			return nil
		}
	}
	if asked != "" {
		return fmt.Errorf("%w after an extension asked %.200q; pi reads no answers while it starts, "+
			"so remove that extension from the agent's home", c.Wait(), asked)
	}
	return c.Wait()
}

// Stop ends pi's process tree, and the reading of its output.
func (c *conn) Stop() {
	c.Kill(process.ErrStopped)
	for range c.records { //nolint:revive // the reader would otherwise wait for ever to hand one over
	}
	c.Link.Stop()
}
