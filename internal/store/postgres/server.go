// Package postgres keeps the store in a PostgreSQL database, which any number of processes share.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/migrations"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	defaultLease   = 30 * time.Second
	connectTimeout = 10 * time.Second
	silentWait     = 2 * time.Second // how long a start waits for a connection before it says so
	reconnectWait  = 250 * time.Millisecond
	oldestServer   = 13
	maxReaders     = 4
)

// The SQLSTATEs that the store acts on.
const (
	stateDiskFull     = "53100"
	stateReadOnly     = "25006"
	stateLockTimeout  = "55P03"
	stateDamagedData  = "XX001"
	stateDamagedIndex = "XX002"
	stateProtocol     = "08P01"
	stateTooMany      = "53300"
	stateShutdown     = "57P01"
	stateStartingUp   = "57P03"
	stateDeadlock     = "40P01"
	stateDuplicate    = "23505"
	stateNoLease      = "23503" // a foreign key, all of which are on leases
	stateLeaseLapsed  = "RS001" // raised by seal
	stateOldNode      = "RS002" // raised by a migration, with the names of the nodes
)

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// Every statement is written for an index, and the tables swing between empty and
// full faster than their statistics do, so the planner is left little choice.
const (
	sessionSettings = `SET search_path = rouse; SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off;
		SET default_transaction_isolation = 'read committed';
		SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'`
	readerSettings = `SET lock_timeout = '5s'` // only a lock on a whole table holds up a read
	writerSettings = `SET plan_cache_mode = force_generic_plan; SET enable_hashjoin = off; SET enable_mergejoin = off`
)

// A server is how to reach a PostgreSQL database. It keeps the password out of errors.
type server struct {
	pool    *pgxpool.Config
	name    string // for messages
	process string // the application_name of this process's connections

	checking sync.Mutex // held by [server.checkOwnSession]
}

// unescapedPassword matches a URL that would be read with part of its password for a host or a path.
var unescapedPassword = regexp.MustCompile(`^\w+://[^/?#@]*(@[^/?#]*@|[/?#].*@)`)

func parseServer(url string) (*server, error) {
	url = strings.TrimSpace(url)
	config, err := pgxpool.ParseConfig(url)
	if err != nil || url == "" || unescapedPassword.MatchString(url) { // err would quote the URL
		return nil, errors.New("the database's URL cannot be read, or names a file that cannot; write it as " +
			"postgres://USER:PASSWORD@HOST:5432/DATABASE, and percent-encode any of @ / ? # % in the password")
	}
	c := config.ConnConfig
	s := &server{pool: config, process: "rouse " + rand.Text()}
	s.name = s.scrub(fmt.Sprintf("the database %q at %s", cmp.Or(c.Database, c.User), net.JoinHostPort(c.Host, fmt.Sprint(c.Port))))
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	c.RuntimeParams["application_name"], c.RuntimeParams["client_encoding"] = s.process, "UTF8"
	c.AfterConnect = s.setUp
	config.MaxConns = maxReaders
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		return conn.PgConn().Exec(ctx, readerSettings).Close()
	}
	return s, applyLibpq(c)
}

func (s *server) scrub(text string) string {
	return secret.Scrub(text, secret.New(s.pool.ConnConfig.Password))
}

// explain words a failure to connect. It is an [db.Outage] if waiting may mend it.
func (s *server) explain(err error) error {
	cause := s.scrub(strings.Join(strings.Fields(err.Error()), " "))
	switch state := sqlState(err); {
	case errors.Is(err, errSharedSession):
		return fmt.Errorf("%s %w", s.name, errSharedSession)
	case fault.In(err) != nil:
		return db.Outage{Err: fault.New(fault.In(err).Cause, fmt.Errorf("%s: %s", s.name, cause))}
	case slices.Contains([]string{"", stateStartingUp, stateShutdown, stateTooMany}, state), poolerHasNoServer(err):
		return db.Outage{Err: fmt.Errorf("%s cannot be reached: %s", s.name, cause)}
	default:
		return fmt.Errorf("%s refuses the connection; check the URL, and that the database exists: %s", s.name, cause)
	}
}

func (s *server) connect(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.ConnConfig)
	if err != nil {
		return nil, s.explain(err)
	}
	return conn, nil
}

// hangUp closes a connection, without waiting long for a server that may be gone.
func hangUp(conn *pgx.Conn) {
	if conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = conn.Close(ctx)
	}
}

// await connects, and waits for a server that cannot be reached until ctx ends.
func (s *server) await(ctx context.Context, log *slog.Logger) (*pgx.Conn, error) {
	var waitingFor error
	silent := time.AfterFunc(silentWait, func() { log.Warn("waiting for the database", "error", s.name+" has not answered yet") })
	for {
		conn, err := s.connect(ctx)
		if silent.Stop(); !db.IsOutage(err) {
			return conn, err
		}
		if waitingFor == nil {
			waitingFor = err
			log.Warn("waiting for the database", "error", err)
		}
		if !when.Sleep(ctx, reconnectWait) {
			return nil, waitingFor
		}
	}
}

// inspect returns the store's format, or zero if there is no store yet.
func (s *server) inspect(ctx context.Context, conn *pgx.Conn) (format int64, err error) {
	var release int
	var encoding string
	var tables []string
	var barred bool
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
		ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = 'rouse'),
		EXISTS (SELECT FROM pg_namespace WHERE nspname = 'rouse' AND NOT has_schema_privilege(oid, 'USAGE'))`).Scan(&release, &encoding, &tables, &barred)
	if err == nil && barred {
		return 0, fmt.Errorf("this user may not use the schema rouse in %s; connect as the user that owns it", s.name)
	}
	if err == nil && slices.Contains(tables, "schema_version") {
		err = conn.QueryRow(ctx, `SELECT coalesce((`+migrations.SelectFormat+`), 0)`).Scan(&format)
	}
	exists := func(table string) bool { return slices.Contains(tables, table) }
	missing := func(table string) bool { return !exists(table) }
	switch {
	case err != nil:
		return 0, fmt.Errorf("read %s: %w", s.name, err)
	case release < oldestServer:
		return 0, fmt.Errorf("%s is on PostgreSQL %d, and rouse needs %d or newer", s.name, release, oldestServer)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return 0, fmt.Errorf("%s has the encoding %s, which cannot hold all text; create one with ENCODING 'UTF8'", s.name, encoding)
	case format > migrations.Format:
		return 0, migrations.Newer("the store in "+s.name, format)
	case format <= 0 && slices.ContainsFunc(migrations.Tables(migrations.Format), exists),
		format > 0 && slices.ContainsFunc(migrations.Tables(format), missing):
		return 0, fmt.Errorf("the schema rouse in %s is damaged or not rouse's, and was left as it is; restore a backup, or use another database", s.name)
	}
	return format, nil
}

// prepare makes or upgrades the store. Of the processes that start at once, one does so at a time.
func (s *server) prepare(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('rouse schema', 0))`); err != nil {
		return fmt.Errorf("lock %s: %w", s.name, err)
	}
	defer func() { _, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`) }() // or it ends with the connection
	if format, err := s.inspect(ctx, conn); err != nil || format == migrations.Format {
		return err
	}
	// IF NOT EXISTS would ask for a privilege even where the schema has been made for this user.
	_, err := conn.Exec(ctx, `DO $$ BEGIN IF to_regnamespace('rouse') IS NULL THEN CREATE SCHEMA rouse; END IF; END $$`)
	if err == nil {
		pool := stdlib.OpenDB(*s.pool.ConnConfig)
		err = errors.Join(migrations.UpPostgres(ctx, pool), pool.Close())
	}
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == stateOldNode {
		return refusal.Conflict.Errorf("the store in %s must be upgraded, and was left as it is, since an earlier release of rouse is using it on %s; "+
			"stop every such node and start this one again (a node that was killed counts until its lease has run out, %s by default)",
			s.name, refused.Message, defaultLease)
	}
	if err != nil {
		return fmt.Errorf("set up the schema rouse in %s: %s", s.name, s.scrub(err.Error()))
	}
	return nil
}

// Inspect reports whether this release can use the database at url, which
// may be empty. It writes nothing, and does not wait for a server that is down.
func Inspect(ctx context.Context, url string) error {
	s, err := parseServer(url)
	if err != nil {
		return err
	}
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	_, err = s.inspect(ctx, conn)
	return err
}

// HoldsData reports whether a daemon has used the database at url, or a store was copied to it.
// It writes nothing, and waits until ctx ends for a server that cannot be reached.
func HoldsData(ctx context.Context, url string, log *slog.Logger) (holds bool, err error) {
	s, err := parseServer(url)
	if err != nil {
		return false, err
	}
	conn, err := s.await(ctx, log)
	if err != nil {
		return false, err
	}
	defer hangUp(conn)
	if format, err := s.inspect(ctx, conn); err != nil || format == 0 {
		return false, err
	}
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM agents)`).Scan(&holds)
	return holds, failure(err)
}

var causeOf = map[string]event.HostCause{
	stateDiskFull: event.DiskFull, stateReadOnly: event.ReadOnly, stateLockTimeout: event.Locked,
	stateDamagedData: event.Damaged, stateDamagedIndex: event.Damaged,
}

// failure words an error of a statement, by its cause if that is a fault of the host.
func failure(err error) error {
	if cause, ok := causeOf[sqlState(err)]; ok {
		err = fault.New(cause, err)
	} else if db.IsOutage(err) && fault.In(err) == nil {
		err = fault.New(event.Unreachable, err)
	}
	return db.Failure(err)
}
