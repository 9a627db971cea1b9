package slack

import "github.com/rouse/rouse/internal/channel/chat"

// Impatient returns [Service], but with no time for an envelope to be stored before it is acknowledged.
func Impatient() *chat.Service {
	service := *Service
	service.Connect = func(cfg chat.Config) chat.Adapter {
		b := newBot(cfg)
		b.ackWithin = 0
		return b
	}
	return &service
}
