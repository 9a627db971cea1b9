package chat

import (
	"context"
	"encoding/json"
	"strings"
)

// A stored cursor is the adapter's own on one line, and then the open bursts of its source.

func joinCursor(cursor string, open []burst) string {
	encoded, err := json.Marshal(open)
	if len(open) == 0 || err != nil {
		return cursor
	}
	return cursor + "\n" + string(encoded)
}

func splitCursor(stored string) (cursor string, open []burst) {
	cursor, encoded, _ := strings.Cut(stored, "\n")
	if json.Unmarshal([]byte(encoded), &open) != nil {
		return cursor, nil
	}
	return cursor, open
}

// Cursor returns the last [Incoming.Cursor] that was stored for a source, or "".
func (s *Session) Cursor(ctx context.Context, source string) (string, error) {
	stored, err := s.inbox.Cursor(ctx, source)
	cursor, _ := splitCursor(stored)
	return cursor, err
}

func (s *Session) openBursts(ctx context.Context, source string) ([]burst, error) {
	s.mu.Lock()
	open, known := s.bursts[source]
	s.mu.Unlock()
	if known || source == "" {
		return open, nil
	}
	stored, err := s.inbox.Cursor(ctx, source)
	_, open = splitCursor(stored)
	return open, err
}

func (s *Session) keepBursts(source string, open []burst) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bursts[source] = open
}
