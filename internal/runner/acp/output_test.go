package acp

import (
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/text/secret"
)

func TestASecretCanBeRedactedWhereTheStartOfAnOutputIsCut(t *testing.T) {
	const key = "sk-0123456789abcdef"
	o := output{terminal: strings.Repeat(".", 2*maxOutput) + key + strings.Repeat(".", maxOutput-10)}
	o.truncate()
	if got := secret.Scrub(o.take(), secret.New(key)); strings.Contains(got, "abcdef") || !strings.Contains(got, secret.Redacted) {
		t.Errorf("it begins with %.80q", got)
	}
}
