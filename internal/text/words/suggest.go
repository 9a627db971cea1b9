package words

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxWord = 128

// Closest returns the choice nearest to word, if it is near enough to be a typo.
func Closest(word string, choices []string) (string, bool) {
	if len(word) > maxWord {
		return "", false
	}
	word = strings.ToLower(word)
	best, bestDistance := "", max(len(word)/3, 2)+1
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(choice)); d < bestDistance && d < len(choice) {
			best, bestDistance = choice, d
		}
	}
	return best, best != ""
}

// Hint returns the end of a message about an unknown word: the likely choice,
// or else the first few that there are.
func Hint(word string, choices []string) string {
	const maxListed = 12
	if best, ok := Closest(word, choices); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	switch {
	case len(choices) == 0:
		return "there are none"
	case len(choices) > maxListed:
		return "the choices include " + strings.Join(choices[:maxListed], ", ")
	default:
		return "the choices are " + strings.Join(choices, ", ")
	}
}
