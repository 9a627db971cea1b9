package words

import (
	"fmt"
	"regexp"
	"strings"
)

var endsInY = regexp.MustCompile(`([^aeiou])y$`)

// Count returns "1 turn", "2 turns" or "2 deliveries".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, endsInY.ReplaceAllString(noun, "${1}ie"))
}

// Size returns "12 bytes", "3.4 KiB" or "25 MiB".
func Size(bytes int64) string {
	if bytes < 1<<10 {
		return Count(int(bytes), "byte")
	}
	size, units := float64(bytes)/(1<<10), []string{"KiB", "MiB", "GiB"}
	for size >= 1<<10 && len(units) > 1 {
		size, units = size/(1<<10), units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}

// Or lists choices in a sentence: "a", "a or b", "a, b or c".
func Or(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
