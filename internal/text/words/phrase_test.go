package words_test

import (
	"testing"

	"github.com/rouse/rouse/internal/text/words"
)

func TestOnlyOneIsSingular(t *testing.T) {
	for _, c := range []struct {
		n          int
		noun, want string
	}{
		{0, "turn", "0 turns"},
		{1, "delivery", "1 delivery"},
		{2, "delivery", "2 deliveries"},
		{2, "day", "2 days"},
	} {
		if got := words.Count(c.n, c.noun); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
