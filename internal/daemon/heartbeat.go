package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/config"
)

const pingTimeout = 10 * time.Second

// keepPinging pings the heartbeat's URL, while the engine is healthy, until ctx ends. The service alerts when the pings stop.
func (d *Daemon) keepPinging(ctx context.Context, h config.Heartbeat) {
	beat := time.NewTicker(h.Every)
	defer beat.Stop()
	for failing := false; ; {
		if fault, err := d.engine.Health(ctx); fault == nil && err == nil {
			switch err = ping(ctx, h.URL.Reveal(), d.options.Version); {
			case ctx.Err() != nil:
			case err != nil && !failing:
				d.options.Log.Warn("the heartbeat was not taken", "error", d.engine.Scrub(err.Error()))
			case err == nil && failing:
				d.options.Log.Info("the heartbeat is taken again")
			}
			failing = err != nil
		}
		select {
		case <-beat.C:
		case <-ctx.Done():
			return
		}
	}
}

// ping uses GET, since Uptime Kuma 1 takes nothing else. Its error never quotes the URL's path or the answer, which may be secret.
func ping(ctx context.Context, to, version string) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, to, nil)
	if err != nil {
		return errors.New("its URL cannot be read")
	}
	req.Header.Set("User-Agent", "rouse/"+version)
	resp, err := http.DefaultClient.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	defer resp.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<10)) // the status is what counts
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s answered with the status %d", req.URL.Host, resp.StatusCode)
	case strings.HasPrefix(string(said), "OK (not found)"): // as Healthchecks answers, with the status 200
		return fmt.Errorf("%s has no check with that URL", req.URL.Host)
	}
	return nil
}
