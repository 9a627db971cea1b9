package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/config/jobfile"
	"github.com/rouse/rouse/wake"
)

// A namedPath is a file or folder, and the value that names it.
type namedPath struct {
	path string
	by   file.Value
}

// readNamed returns the text of a file that v names, and notes it for [topReader.checkNamed].
func (r *topReader) readNamed(v file.Value, path string, limit int64) ([]byte, error) {
	r.named = append(r.named, namedPath{path, v})
	return v.ReadText(path, limit)
}

// checkNamed refuses each named path that an agent could write. It waits until all agents are read.
func (r *topReader) checkNamed() {
	if len(r.named) == 0 {
		return
	}
	check := r.writeCheck()
	for _, named := range r.named {
		r.Named = append(r.Named, named.path)
		if err := check(named.path); err != nil {
			named.by.Fault("%v", err)
		}
	}
}

// included returns the entries of the job files that a list of paths and patterns names.
func (r *topReader) included(list file.Value) (items []file.Value) {
	seen := map[string]bool{r.File: true} // a pattern may match the config itself
	for v := range list.OneOrMore() {
		paths, folders := v.Glob()
		for _, folder := range folders {
			r.named = append(r.named, namedPath{folder, v})
		}
		for _, path := range paths {
			if seen[path] {
				continue
			}
			entries, err := r.readJobFile(v, path)
			if items, seen[path] = append(items, entries...), true; err != nil {
				v.FaultOnLine("%s: %v", v.Key(), blameFile(path, err)) // not Fault, since a pattern may have several
			}
		}
	}
	return items
}

func (r *topReader) readJobFile(v file.Value, path string) ([]file.Value, error) {
	text, err := r.readNamed(v, path, jobfile.MaxSize)
	if err == nil {
		err = jobfile.CheckWhole(text)
	}
	if err != nil || len(text) == 0 && r.skipsEmpty {
		return nil, err
	}
	root, ok := v.Include(path, text, "it may have been cut off; write [] for no schedules")
	if !ok {
		return nil, nil // it has faults of its own
	}
	entries := slices.Collect(root.List())
	if len(entries) > jobfile.MaxJobs {
		return nil, fmt.Errorf("it has more than %d schedules, the limit for a job file; split it", jobfile.MaxJobs)
	}
	return entries, nil
}

// readBody takes the prompt from body or from bodyFile.
func (d *scheduleReader) readBody(bodyFile file.Value) {
	switch path := bodyFile.Path(); {
	case bodyFile.Blank() && d.body.Blank():
		d.body.Missing("say what the agent should do, or name a bodyFile that does")
	case bodyFile.Blank():
		d.Body = d.body.Text()
	case !d.body.Blank():
		d.Body = d.body.Text()
		bodyFile.Fault("it conflicts with body; keep one of the two")
	case path != "":
		text, err := d.agent.top.readNamed(bodyFile, path, wake.MaxBody)
		if err == nil {
			d.Body, err = promptOf(text)
		}
		if err != nil {
			bodyFile.Fault("%v", blameFile(path, err))
		}
		d.body, d.bodyFile = bodyFile, path
	}
	d.incomplete = d.incomplete || strings.TrimSpace(d.Body) == ""
}

// ReadPrompt reads a file as the key bodyFile does.
func (c *Config) ReadPrompt(name string) (prompt string, err error) {
	path, err := Absolute(name)
	if err == nil {
		err = c.writeCheck()(path)
	}
	if err != nil {
		return "", err
	}
	text, err := file.ReadText(path, wake.MaxBody)
	if err == nil {
		prompt, err = promptOf(text)
	}
	if err != nil {
		return "", blameFile(path, err)
	}
	return prompt, nil
}

// promptOf evens out line ends, as YAML does for a prompt in the config.
func promptOf(text []byte) (string, error) {
	switch {
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return "", errors.New("it is not text; save it as UTF-8")
	case len(bytes.TrimSpace(text)) == 0:
		return "", errors.New("it is empty; say in it what the agent should do")
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

func blameFile(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %q", path)
	}
	return fmt.Errorf("%s: %w", path, err)
}
