-- +goose Up

-- The tables of state change as in migrations/sqlite, which explains their columns.

-- No node of format 1 may write from here on. One that holds a lease refuses the upgrade. One
-- whose lease has lapsed can commit nothing, and cannot take a new lease without naming its format.
LOCK leases;
-- +goose StatementBegin
DO $$ BEGIN
    IF EXISTS (SELECT FROM leases WHERE expires > clock_timestamp()) THEN
        RAISE '%', (SELECT string_agg(DISTINCT node, ', ') FROM leases WHERE expires > clock_timestamp()) USING ERRCODE = 'RS002';
    END IF;
END $$;
-- +goose StatementEnd
DELETE FROM leases;
ALTER TABLE leases ADD COLUMN format BIGINT NOT NULL;

ALTER TABLE holds RENAME TO locks;
ALTER TABLE hosts ADD COLUMN finds BOOLEAN NOT NULL DEFAULT FALSE; -- the process asks its program again when another sets the agent

-- What one node has to tell the node that runs a turn, or a worker that the turn spawned. That node deletes it.
CREATE TABLE signals (
    lease   BIGINT NOT NULL,
    turn    BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    subject BIGINT NOT NULL,                     -- the message of a steer, the worker to end, or the request that was decided
    agent   TEXT COLLATE "C" NOT NULL DEFAULT '' -- in place of a turn: the agent that was set or removed
);
CREATE INDEX signals_lease ON signals (lease);

ALTER TABLE messages
    ADD COLUMN hold_detail TEXT COLLATE "C",
    ADD COLUMN max_folded  BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN cut_in      BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN origin      TEXT COLLATE "C";
DROP INDEX messages_steers;
UPDATE messages SET
    hold = CASE WHEN hold LIKE 'it is %' THEN 'quiet' ELSE 'limit' END,
    hold_detail = CASE
        WHEN hold LIKE 'it is %' THEN json_build_object('Kind', 'quiet', 'Scope', 'message',
            'Until', json_build_object('Micros', coalesce(until, 0), 'Zone', 'UTC'))
        ELSE json_build_object('Kind', 'limit', 'Scope', CASE WHEN hold LIKE 'the agent %' AND hold NOT LIKE '%wakeupsPerDay%' THEN 'agent' ELSE 'message' END,
            'Until', json_build_object('Micros', coalesce(until, 0), 'Zone', 'UTC'),
            'Limit', substring(hold FROM ', limits\.(\w+):'), 'Max', substring(hold FROM ', limits\.\w+: ([^;]+);')::float8,
            'Schedule', CASE WHEN hold LIKE 'the agent %' THEN '' ELSE schedule END)
    END
    WHERE hold <> '';

ALTER TABLE turns
    ADD COLUMN tree       TEXT COLLATE "C",
    ADD COLUMN failure    TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN log        TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN transcript TEXT COLLATE "C";

CREATE TABLE transcripts (
    turn       BIGINT NOT NULL,
    first_step BIGINT NOT NULL,
    steps      TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (turn, first_step)
);

CREATE TABLE running (
    agent     TEXT COLLATE "C" NOT NULL,
    context   TEXT COLLATE "C" NOT NULL,
    turn      BIGINT NOT NULL,
    lease     BIGINT NOT NULL,
    stopped   BOOLEAN NOT NULL DEFAULT FALSE,
    asked     BOOLEAN NOT NULL DEFAULT FALSE,
    overruled TEXT COLLATE "C",
    PRIMARY KEY (agent, context)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
INSERT INTO running (agent, context, turn, lease, stopped)
    SELECT a.id, t.conversation, t.id, a.lease, t.status = 'stopped' FROM agents a JOIN turns t ON t.id = a.turn;

DROP INDEX agents_claimable;
ALTER TABLE agents
    DROP COLUMN turn,
    DROP COLUMN lease,
    ADD COLUMN turns     BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN max_turns BIGINT NOT NULL DEFAULT 1,
    ADD COLUMN resume_at BIGINT,
    ADD COLUMN removed   BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN revision  BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN old_id    TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN account   TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN zone      TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN own_zone  TEXT COLLATE "C" NOT NULL DEFAULT '';
UPDATE agents SET turns = 1 WHERE id IN (SELECT agent FROM running);
CREATE INDEX agents_claimable ON agents (last_turn, id) WHERE ready AND active AND NOT paused AND turns < max_turns;
CREATE INDEX agents_resuming ON agents (resume_at) WHERE resume_at IS NOT NULL;
CREATE INDEX agents_renamed ON agents (old_id) WHERE old_id <> '';

CREATE TABLE agent_holds (
    holder   TEXT COLLATE "C" PRIMARY KEY,
    refusals BIGINT NOT NULL,
    until    BIGINT NOT NULL,
    detail   TEXT COLLATE "C" NOT NULL
);

ALTER TABLE conversations RENAME TO contexts;
ALTER TABLE contexts RENAME COLUMN context TO data;
ALTER TABLE contexts
    ADD COLUMN inherited   TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN guest       BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN guest_turns TEXT COLLATE "C",
    ADD COLUMN saved_at    BIGINT NOT NULL DEFAULT 0;
CREATE INDEX contexts_idle ON contexts (saved_at) WHERE guest;
UPDATE contexts SET guest = TRUE, saved_at = coalesce((SELECT min(time) FROM events), 0) WHERE name <> 'main' AND (
    (agent, name) IN (SELECT agent, conversation FROM messages WHERE trust = 'public' OR trust = 'participant' AND NOT by_agent)
    OR name LIKE 'telegram:%' OR name LIKE 'mail:%'
    OR name NOT LIKE 'chat:%' AND (agent, name) NOT IN (SELECT agent, conversation FROM messages WHERE trust = 'operator'));
UPDATE contexts SET saved_at = latest.started_at
    FROM (SELECT agent, conversation, max(started_at) AS started_at FROM turns GROUP BY agent, conversation) AS latest
    WHERE guest AND contexts.agent = latest.agent AND name = latest.conversation;

ALTER TABLE schedules
    ADD COLUMN folded       TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN paused_after BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN resume_at    BIGINT,
    ADD COLUMN left_at      BIGINT,
    ADD COLUMN posted       BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN floating     TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN calendar     TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN follows      TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN origin       TEXT COLLATE "C",
    ADD COLUMN bounds       TEXT COLLATE "C";
UPDATE schedules SET folded = lower(name) WHERE name <> lower(name) AND kind <> 'wake';
UPDATE schedules SET paused_after = failures WHERE paused AND failures > 0 AND coalesce((
    SELECT text FROM events WHERE agent = schedules.agent AND schedule = schedules.agent || '/' || schedules.name AND type = 'paused'
    ORDER BY id DESC LIMIT 1), '') NOT LIKE 'by the operator%';
DROP INDEX schedules_due;
CREATE INDEX schedules_due ON schedules (next_at, agent, key) WHERE next_at IS NOT NULL AND NOT paused AND NOT dormant;
CREATE INDEX schedules_folded ON schedules (agent, folded) WHERE folded <> '';
CREATE INDEX schedules_left ON schedules (left_at) WHERE left_at IS NOT NULL;
CREATE INDEX schedules_calendar ON schedules (agent) WHERE calendar <> '';
CREATE INDEX schedules_followers ON schedules (follows) WHERE follows <> '';
CREATE INDEX schedules_resuming ON schedules (resume_at) WHERE resume_at IS NOT NULL;
CREATE INDEX schedules_self_paused ON schedules (last_at) WHERE paused_after > 0;

ALTER TABLE workers ADD COLUMN origin TEXT COLLATE "C";
UPDATE workers SET origin = json_build_object('guest', trust) WHERE (agent, conversation) IN (SELECT agent, name FROM contexts WHERE guest);
UPDATE schedules SET origin = json_build_object(
        'guest', CASE WHEN by_agent AND (agent, conversation) IN (SELECT agent, name FROM contexts WHERE guest) THEN trust ELSE '' END,
        'sender', CASE WHEN (channel LIKE 'mail:%' OR channel LIKE 'telegram:%' AND channel NOT LIKE 'telegram:-%' AND channel NOT LIKE '%/%') THEN substr(channel, strpos(channel, ':') + 1) ELSE '' END)
    WHERE owner = 'agent';
UPDATE messages SET origin = json_build_object(
        'guest', CASE WHEN by_agent AND (agent, conversation) IN (SELECT agent, name FROM contexts WHERE guest) THEN trust ELSE '' END,
        'sender', CASE WHEN (channel LIKE 'mail:%' OR channel LIKE 'telegram:%' AND channel NOT LIKE 'telegram:-%' AND channel NOT LIKE '%/%') THEN substr(channel, strpos(channel, ':') + 1) ELSE '' END)
    WHERE (ended_at IS NULL OR state = 'failed') AND (source = 'user' OR cause <> 0);

ALTER TABLE outbox
    ADD COLUMN begun    BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN job      TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN approval BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN code     TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN until    BIGINT,
    ADD COLUMN chat     TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN posts    TEXT COLLATE "C" NOT NULL DEFAULT '',
    SET (fillfactor = 50); -- room to count an attempt without a new entry in each index
CREATE INDEX outbox_posted ON outbox (chat, seq) WHERE chat <> '';
CREATE INDEX outbox_approvals ON outbox (channel, seq) WHERE approval <> 0 AND state = 'pending';

ALTER TABLE events
    ADD COLUMN kind   TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN detail TEXT COLLATE "C";
UPDATE events SET kind = 'neverAhead' WHERE type = 'missed' AND text LIKE 'its time had passed when it first appeared%';
CREATE INDEX events_alerts ON events (id) WHERE type = 'alert';

CREATE TABLE approvals (
    id           BIGINT PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
    agent        TEXT COLLATE "C" NOT NULL,
    job_key      BIGINT NOT NULL,
    conversation TEXT COLLATE "C" NOT NULL,
    asker        TEXT COLLATE "C" NOT NULL,
    turn         BIGINT NOT NULL,
    schedule     TEXT COLLATE "C" NOT NULL,
    channel      TEXT COLLATE "C" NOT NULL,
    verdict      TEXT COLLATE "C" NOT NULL,
    standing     BOOLEAN NOT NULL,
    asked_at     BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    digest       TEXT COLLATE "C" NOT NULL,
    tool         TEXT COLLATE "C" NOT NULL,
    input        TEXT COLLATE "C" NOT NULL
);
CREATE INDEX approvals_open ON approvals (id) WHERE verdict = 'open';
CREATE INDEX approvals_standing ON approvals (agent, digest) WHERE standing;
CREATE INDEX approvals_asked ON approvals (asked_at);

CREATE TABLE files (
    id        BIGINT PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
    agent     TEXT COLLATE "C" NOT NULL,
    message   BIGINT NOT NULL DEFAULT 0,
    turn      BIGINT NOT NULL DEFAULT 0,
    guest     BOOLEAN NOT NULL,
    lease     BIGINT NOT NULL,
    stored_at BIGINT NOT NULL,
    size      BIGINT NOT NULL,
    name      TEXT COLLATE "C" NOT NULL
);
CREATE INDEX files_message ON files (message);
CREATE INDEX files_turn ON files (turn);
CREATE INDEX files_stored ON files (stored_at);
CREATE INDEX files_guests ON files (agent, size) WHERE guest;
CREATE TABLE file_parts (
    file   BIGINT NOT NULL,
    number BIGINT NOT NULL,
    data   BYTEA NOT NULL,
    PRIMARY KEY (file, number)
);
