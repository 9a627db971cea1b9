package web_test

import (
	"os"
	"testing"

	"github.com/rouse/rouse/internal/host/statedir"
)

func TestABannerShowsAFaultOfTheHostWhileItStands(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	b := s.open()
	store := statedir.Store(s.StateDir)
	check(t, os.Rename(store, store+".away"))
	b.fill("#filter", "d") // no event can be stored, and the page would rest for half a minute
	b.sees("#fault", "No turn can start", "deleted or replaced")
	check(t, os.Rename(store+".away", store))
	b.seesNo("#fault", "No turn can start")
}
