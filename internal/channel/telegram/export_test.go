package telegram

import (
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
)

// Impatient returns [Service], but it looks behind a slow file almost at once.
func Impatient() *chat.Service {
	service := *Service
	service.Connect = func(cfg chat.Config) chat.Adapter {
		b := newBot(cfg)
		b.lookEvery, b.lookAgainAfter = 10*time.Millisecond, 10*time.Millisecond
		return b
	}
	return &service
}
