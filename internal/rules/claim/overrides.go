package claim

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
)

// setOverrides gives a new run the overrides of its schedule or channel. Any other turn keeps those of its chain, so an agent
// cannot choose them by booking.
func setOverrides(c *state.Claim) {
	c.Origin.Overrides = cmp.Or(c.Schedule.Overrides, c.Brief.Overrides, c.Origin.Overrides)
	if first := &c.Batch[0]; c.Origin.Overrides.Worktree && c.Origin.Tree == "" {
		c.Origin.Tree = treeName(cmp.Or(c.Origin.Job, first.Channel.Name()), first)
	}
}

// treeName names a run's tree after the message that began it, so that a retry finds what the last
// attempt left. The date keeps it apart from the branches of an earlier store, whose ids began at 1 too.
func treeName(job string, first *inbox.Message) string {
	words := strings.FieldsFunc(strings.ToLower(job), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) })
	return fmt.Sprintf("%.40s-%s-%d", cmp.Or(strings.Join(words, "-"), "job"), first.PostedAt.UTC().Format("20060102"), first.ID)
}
