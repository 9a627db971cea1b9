// Package importer turns the job files of other schedulers into one of rouse's.
package importer

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/config/jobfile"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

const (
	maxJobs      = 1000 // in all the files of one import
	maxShownName = 60
)

// Options are what [Import] works from, beside the files.
type Options struct {
	Now time.Time
	// Zone is for the jobs that name none. If it is nil they get HostZone, unless the times in their file rule that out.
	Zone, HostZone *time.Location
	// Config has the channels that a job may be routed to, and the ids that are taken. It is empty if there is none.
	Config *config.Config
	Agent  string    // the one that the jobs are for; default: any of the config's
	Stdin  io.Reader // the file named "-"
}

// A Result is a job file, and an account of how it was made.
type Result struct {
	Text    string   `json:"text"`
	Sources []Source `json:"sources"`
}

// A Source is one file that was imported.
type Source struct {
	File      string    `json:"file"`
	Scheduler string    `json:"scheduler"`
	Notes     []string  `json:"notes,omitempty"`
	Jobs      []Outcome `json:"jobs"`
}

// An Outcome is what became of one job. It has either an ID or a reason for being left out.
type Outcome struct {
	Name    string   `json:"name"` // in its own file
	ID      string   `json:"id,omitempty"`
	LeftOut string   `json:"leftOut,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Import reads the files at paths, and returns a job file that the config can include. One wrong file fails it all.
func Import(paths []string, o Options) (Result, error) {
	var result Result
	var out jobfile.File
	agents, err := o.agents()
	if err != nil {
		return Result{}, err
	}
	ids, count := takenIDs(o.Config), 0
	for _, path := range paths {
		doc, err := readDocument(path, o.Stdin)
		if err != nil {
			return Result{}, err
		}
		if count += len(doc.entries); count > maxJobs {
			return Result{}, fmt.Errorf("%s: one import takes at most %d jobs, and this file makes it %d; import fewer at a time", path, maxJobs, count)
		}
		jobs := doc.jobsInZone(o)
		for _, j := range jobs {
			j.convert(o, agents, ids)
		}
		source := Source{File: path, Scheduler: doc.scheduler, Notes: doc.notes, Jobs: []Outcome{}}
		for _, j := range jobs {
			if j.leftOut != "" {
				source.Jobs = append(source.Jobs, Outcome{Name: j.shownName(), LeftOut: j.leftOut})
				continue
			}
			j.suggestFollows(jobs)
			source.Jobs = append(source.Jobs, Outcome{Name: j.shownName(), ID: j.Name, Notes: j.notes})
			out.Jobs = append(out.Jobs, jobfile.Job{Schedule: j.Schedule, Comments: j.notes})
		}
		result.Sources, out.Comments = append(result.Sources, source), append(out.Comments, source.summary()...)
	}
	text, err := out.Text()
	switch {
	case err != nil:
		return Result{}, err
	case len(text) > jobfile.MaxSize:
		return Result{}, errors.New("the jobs come to more than 8 MiB, the limit for a job file; import fewer at a time")
	}
	result.Text = string(text)
	return result, nil
}

// Report returns the lines that tell a person what was imported, and all that was not.
func (r Result) Report() (lines []string) {
	for _, source := range r.Sources {
		lines = append(lines, source.summary()...)
		for _, job := range source.Jobs {
			for _, note := range job.Notes {
				lines = append(lines, fmt.Sprintf("  %s: %s", job.ID, note))
			}
		}
	}
	return lines
}

// summary returns the lines about the file as a whole, and about the jobs that were left out.
func (s Source) summary() []string {
	var leftOut []string
	for _, job := range s.Jobs {
		if job.LeftOut != "" {
			leftOut = append(leftOut, fmt.Sprintf("Left out %q: %s.", job.Name, job.LeftOut))
		}
	}
	file := s.File
	if file == "-" {
		file = "Standard input"
	}
	lines := []string{fmt.Sprintf("%s (%s): imported %d of %s.", file, s.Scheduler, len(s.Jobs)-len(leftOut), words.Count(len(s.Jobs), "job"))}
	for _, line := range slices.Concat(s.Notes, leftOut) {
		lines = append(lines, "  "+line)
	}
	return lines
}

func (j *job) shownName() string {
	for _, name := range []string{j.Title, j.sourceID, j.Body} {
		if name != "" {
			return display.Line(name, maxShownName)
		}
	}
	return "unnamed"
}
