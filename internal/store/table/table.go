// Package table maps the store's rows to the types of the rules, for both databases.
// Its readers take a condition, and [Write] stores what the rules have changed.
package table

import (
	"strings"
	"unicode"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
)

// Write stores changes, with one statement for each kind of change. What is new gets its id.
func Write(t *db.Tx, s *state.Set, c *state.Changes) {
	writeSchedules(t, s.Now, c)
	s.NumberPosted(t.Reserve("messages", "id", s.Unnumbered())())
	writeMessages(t, c)
	writeTurns(t, s.Now, c)
	writeAttached(t, c.Attached)
	writeRuns(t, c)
	writeContexts(t, s.Now, c.Contexts)
	writeSpend(t, s.Local, c.Spent)
	writeWorkers(t, c)
	writeRequests(t, c)
	writeDeliveries(t, c.Outgoing)
	writeHolds(t, c)
	writeRaised(t, s.Now, c)
}

func names(columns string) []string {
	return strings.FieldsFunc(columns, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func insert(table, columns string) *db.Bulk { return &db.Bulk{Table: table, Columns: names(columns)} }

// update sets the other columns of the rows that have the first.
func update(table, columns string) *db.Bulk {
	return &db.Bulk{Table: table, Columns: names(columns), Update: true}
}

func upsert(table, columns, onConflict string) *db.Bulk {
	return &db.Bulk{Table: table, Columns: names(columns), OnConflict: onConflict}
}

// execAmong runs a statement that ends in a column, for the rows that have one of some values in it.
func execAmong[T string | int64](t *db.Tx, statement string, values []T) {
	if len(values) > 0 {
		t.Exec(statement+t.OneOf(`$1`, len(values)), values)
	}
}
