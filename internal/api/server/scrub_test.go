package server

import (
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
)

func TestAResponseIsScrubbedInEveryFieldButThoseThatProgramsMatch(t *testing.T) {
	type part struct{ ID, Novel string }
	type response struct {
		Novel    string
		Agent    string
		Channels []string
		Command  []string
		Source   *part
		Empty    []part
	}
	original := func() response {
		return response{"a", "b", []string{"c"}, []string{"d"}, &part{"e", "f"}, []part{}}
	}

	given := original()
	expect.Equal(t, "the copy", scrubbed(given, strings.ToUpper), response{"A", "b", []string{"c"}, []string{"D"}, &part{"e", "F"}, []part{}})
	expect.Equal(t, "the original", given, original())
}
