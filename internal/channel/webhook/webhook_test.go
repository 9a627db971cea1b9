package webhook_test

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const key = "a key of thirty-two bytes, hush!"

var encodedKey = "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))

// open fills in the defaults, as the config does.
func open(hooks ...webhook.Hook) *webhook.Channel {
	for i := range hooks {
		h := &hooks[i]
		h.Scheme, h.Trust, h.Format = cmp.Or(h.Scheme, webhook.None), cmp.Or(h.Trust, wake.Public), cmp.Or(h.Format, webhook.JSON)
	}
	return webhook.New(webhook.Config{Hooks: hooks})
}

func mac(key, text string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(text))
	return h.Sum(nil)
}

// signature follows the Standard Webhooks specification, apart from the library that rouse uses.
func signature(key, id, timestamp, body string) string {
	return "v1," + base64.StdEncoding.EncodeToString(mac(key, id+"."+timestamp+"."+body))
}

func TestAHookWithoutAReplyURLIsAnAddressThatIsSilent(t *testing.T) {
	c := open(webhook.Hook{ID: "quiet"}, webhook.Hook{ID: "loud", ReplyURL: secret.New("https://example.com/")})
	for to, silent := range map[wake.Address]bool{"webhook:quiet": true, "webhook:loud": false} {
		if private, err := c.Resolve(to); private || err != nil || c.Silent(to) != silent {
			t.Errorf("%s: private %v, silent %v, %v", to, private, c.Silent(to), err)
		}
	}
	if _, err := c.Resolve("webhook:other"); err == nil || !strings.Contains(err.Error(), "loud, quiet") || c.Silent("webhook:other") {
		t.Errorf("an unknown hook gave %v", err)
	}
	for _, to := range []wake.Address{"webhook:quiet", "webhook:other"} {
		if err := c.Deliver(t.Context(), wake.Delivery{To: to, Text: "hi"}); !channel.Verdict(err).Permanent {
			t.Errorf("delivering to %s gave %v", to, err)
		}
	}
}
