// Package api holds the types of the HTTP API under /v1, which its server and its clients share.
// It imports no store, so a client links no database driver.
package api

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// HealthPath is the one route that needs no token.
const HealthPath = "/v1/health"

// Time is an instant in JSON: RFC 3339 to the microsecond, or null for none.
type Time struct{ time.Time }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(t.Format("2006-01-02T15:04:05.000000Z07:00"))
}

// Schema implements [huma.SchemaProvider].
func (Time) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

// A Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page. The last page has none."`
}

// Count is how many things a request has acted on.
type Count struct {
	Count int `json:"count"`
}

// Each converts the items of a list. The result is never null in JSON.
func Each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, v := range list {
		converted[i] = convert(v)
	}
	return converted
}

// ParseID reads the number of a turn or of a request as people type it: "12" or "#12".
func ParseID(typed string) (id int64, ok bool) {
	id, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(typed), "#"), 10, 64)
	return id, err == nil
}
