package server

import (
	"strconv"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/store/history"
)

// pageOf makes a page of a list that was read with one entry more than limit.
func pageOf[T any](items []T, limit int, cursor func(T) string) api.Page[T] {
	if len(items) <= limit {
		return api.Page[T]{Items: items}
	}
	return api.Page[T]{Items: items[:limit], Next: cursor(items[limit-1])}
}

// Latest selects the latest entries of a list that is ordered by id.
type Latest struct {
	AgentQuery
	Cursor int64 `query:"cursor" minimum:"0" doc:"Only those before this id."`
	Limit  int   `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (l Latest) page() history.Page { return history.Page{Before: l.Cursor, Limit: l.Limit + 1} }

// latestOf is like [pageOf] for a list that is read from its end. The items are oldest first, and the next page is the one before them.
func latestOf[T any](items []T, l Latest, id func(T) int64) api.Page[T] {
	if len(items) <= l.Limit {
		return api.Page[T]{Items: items}
	}
	return api.Page[T]{Items: items[1:], Next: strconv.FormatInt(id(items[1]), 10)}
}
