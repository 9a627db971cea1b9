package db

import (
	"context"
	"iter"
)

// An Intercept is asked before each statement of a transaction, and fails it by returning an error.
type Intercept func(statement string) error

// A Query reads from the database. Like a [bufio.Writer], it keeps its first
// error and does nothing after it: reads then find no rows, and whoever made
// the query reports the error in place of any result.
type Query struct {
	ctx       context.Context
	reader    Reader
	intercept Intercept
	err       error
}

// NewQuery returns a query on a reader.
func NewQuery(ctx context.Context, r Reader) *Query {
	return &Query{ctx: ctx, reader: r}
}

// Err returns the first error.
func (q *Query) Err() error { return q.err }

// Check keeps err if it is the first, and reports whether all is well.
func (q *Query) Check(err error) bool {
	if q.err == nil {
		q.err = err
	}
	return q.err == nil
}

// allows reports whether a statement may run.
func (q *Query) allows(statement string) bool {
	return q.err == nil && (q.intercept == nil || q.Check(q.intercept(statement)))
}

// OneOf completes the condition that a value is in a list of n, as in `id` + q.OneOf(`$1`, len(ids)).
// The parameter takes a []string or an []int64, which is passed as its element if it has only one.
func (q *Query) OneOf(parameter string, n int) string {
	if n == 1 {
		return ` = ` + parameter
	}
	return q.reader.OneOf(parameter)
}

// unwrapSingles replaces each list of one among the arguments by its element, for [Query.OneOf].
func unwrapSingles(args []any) []any {
	for i, arg := range args {
		if list, ok := arg.([]string); ok && len(list) == 1 {
			args[i] = list[0]
		} else if list, ok := arg.([]int64); ok && len(list) == 1 {
			args[i] = list[0]
		}
	}
	return args
}

// A Scan copies the columns of one row, and reports whether there was one.
type Scan func(dest ...any) bool

func (q *Query) scanOf(r Row) Scan {
	return func(dest ...any) bool { return q.Check(r.Scan(Targets(dest)...)) }
}

// Rows yields the rows of a statement. The loop's body must run no other.
//
// A statement whose rows are read only after another's shares that one's round trip. Nothing may be written in between.
func (q *Query) Rows(statement string, args ...any) iter.Seq[Scan] {
	if !q.allows(statement) {
		return func(func(Scan) bool) {}
	}
	result := q.reader.Query(q.ctx, statement, unwrapSingles(args))
	return func(yield func(Scan) bool) {
		if q.err == nil {
			q.Check(result(func(r Row) bool { return yield(q.scanOf(r)) && q.err == nil }))
		}
	}
}

// Row returns the scan of a statement's first row.
func (q *Query) Row(statement string, args ...any) Scan {
	rows := q.Rows(statement, args...)
	return func(dest ...any) bool {
		for scan := range rows {
			return scan(dest...)
		}
		return false
	}
}

// Lookup yields the rows that l finds for each key, with the key's index. The loop's body must run no other statement.
func (q *Query) Lookup(l *Lookup, keys [][]any) iter.Seq2[int, Scan] {
	return func(yield func(int, Scan) bool) {
		if len(keys) == 1 {
			q.Rows(l.ForOneKey(len(keys[0])), keys[0]...)(func(scan Scan) bool { return yield(0, scan) })
		} else if len(keys) > 1 && q.allows(l.Select) {
			q.Check(q.reader.Lookup(q.ctx, l, keys, func(key int, r Row) bool { return yield(key, q.scanOf(r)) && q.err == nil }))
		}
	}
}

// Collect returns a value for each row. fields gives the places in such a value that the columns go to.
func Collect[T any](rows iter.Seq[Scan], fields func(*T) []any) (all []T) {
	var row, zero T
	targets := fields(&row)
	for scan := range rows {
		if row = zero; scan(targets...) {
			all = append(all, row)
		}
	}
	return all
}

// Column returns the rows of a statement that has one column.
func Column[T any](rows iter.Seq[Scan]) []T {
	return Collect(rows, func(v *T) []any { return []any{v} })
}

// Map returns what convert makes of each item, such as its row or its key.
func Map[T, U any](items []T, convert func(T) U) []U {
	all := make([]U, len(items))
	for i, item := range items {
		all[i] = convert(item)
	}
	return all
}
