package demo

import (
	"context"
	"errors"

	"github.com/rouse/rouse/internal/api/client"
)

// firedAtStart are the schedules that are fired at once, so that the page has something to show.
var firedAtStart = []string{"release/deploy", "triage/tickets", "builds/tests", "builds/advisories", "backups/verify"}

// Serve keeps a set of scripted agents at work until ctx ends. Once their daemon
// serves the web page, it calls ready with its config file and state folder.
func Serve(ctx context.Context, ready func(configFile, stateDir string) error) (err error) {
	s, err := newScratch("web.yaml")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.serve(ctx, ready); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *scratch) serve(ctx context.Context, ready func(configFile, stateDir string) error) error {
	if err := s.start(ctx); err != nil {
		return err
	}
	for _, id := range firedAtStart {
		if _, err := s.client.Fire(ctx, id); err != nil {
			return err
		}
	}
	if err := ready(s.config, s.stateDir()); err != nil {
		return err
	}
	return s.follow(ctx, client.Now, func(client.Update) bool { return false })
}
