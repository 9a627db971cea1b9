-- +goose Up

-- A table whose rows hold large text is made anew, so that the text stays last in a row.
-- Each keeps its entry in sqlite_sequence, so that no id is given out twice.

-- A hold is a kind with fields.

ALTER TABLE messages RENAME TO old_messages;
CREATE TABLE messages (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent        TEXT NOT NULL,
    state        TEXT NOT NULL,
    attempts     INTEGER NOT NULL DEFAULT 0,
    turn         INTEGER NOT NULL DEFAULT 0,     -- the last that it was in
    until        INTEGER,                        -- when a deferred one is ready
    hold         TEXT NOT NULL DEFAULT '',       -- the kind of its last hold
    hold_detail  TEXT,                           -- JSON: that hold
    max_folded   INTEGER NOT NULL DEFAULT 0,     -- if not 0, the most messages that its turn may have
    cut_in       INTEGER NOT NULL DEFAULT 0,     -- if not 0, the turn that a hold cut short
    cancelled    BOOLEAN NOT NULL DEFAULT FALSE, -- its schedule went while it ran, so it is not retried
    retried      BOOLEAN NOT NULL DEFAULT FALSE, -- the operator has queued it again
    origin       TEXT,                           -- JSON: the job, the guest and the sender behind it
    options      TEXT,                           -- JSON: its schedule's, for a retry after that is gone
    posted_at    INTEGER NOT NULL,
    ended_at     INTEGER,
    conversation TEXT NOT NULL,
    source       TEXT NOT NULL,
    channel      TEXT NOT NULL,
    trust        TEXT NOT NULL,
    by_agent     BOOLEAN NOT NULL,
    steer        BOOLEAN NOT NULL,
    cause        INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    schedule     TEXT NOT NULL,
    schedule_key INTEGER NOT NULL,
    due_at       INTEGER,
    missed       INTEGER NOT NULL,
    label        TEXT NOT NULL,
    thread       TEXT NOT NULL,
    sender       TEXT NOT NULL,
    enclosed     TEXT NOT NULL,
    body         TEXT NOT NULL
);
UPDATE sqlite_sequence SET name = 'messages' WHERE name = 'old_messages';

-- Format 1 has a hold as one of these sentences:
--   it is within the agent's quiet hours; held until …
--   the agent has reached its daily limit, limits.turnsPerDay: 5; held until …
--   the schedule demo/news has reached its daily limit, limits.usdPerDay: 0.5; held until …
INSERT INTO messages
    SELECT id, agent, state, attempts, turn, until, hold_kind,
        CASE hold_kind
            WHEN 'quiet' THEN json_object('Kind', 'quiet', 'Scope', 'message', 'Until', json_object('Micros', coalesce(until, 0), 'Zone', 'UTC'))
            WHEN 'limit' THEN json_object('Kind', 'limit', 'Scope', iif(hold LIKE 'the agent %' AND hold NOT LIKE '%wakeupsPerDay%', 'agent', 'message'),
                'Until', json_object('Micros', coalesce(until, 0), 'Zone', 'UTC'),
                'Limit', substr(reached, 1, instr(reached, ':') - 1), 'Max', CAST(substr(reached, instr(reached, ':') + 2) AS REAL),
                'Schedule', iif(hold LIKE 'the agent %', '', schedule))
        END,
        0, 0, cancelled, retried, NULL, options, posted_at, ended_at, conversation, source, channel, trust, by_agent, steer, cause,
        kind, schedule, schedule_key, due_at, missed, label, thread, sender, enclosed, body
    FROM (
        SELECT *, CASE WHEN hold = '' THEN '' WHEN hold LIKE 'it is %' THEN 'quiet' ELSE 'limit' END AS hold_kind,
            substr(hold, instr(hold, ', limits.') + 9) AS reached
        FROM old_messages
    );
DROP TABLE old_messages;
CREATE INDEX messages_inbox ON messages (agent, state, id) WHERE ended_at IS NULL;
CREATE INDEX messages_wakeups ON messages (schedule_key) WHERE ended_at IS NULL;
CREATE INDEX messages_deferred ON messages (until) WHERE state = 'deferred';
CREATE INDEX messages_failed ON messages (agent) WHERE state = 'failed';
CREATE INDEX messages_ended ON messages (ended_at) WHERE ended_at IS NOT NULL;

-- A turn has a kind of failure, and a transcript. It stores that in parts while it
-- runs, and the rest in its own row, so a short turn adds no row.

ALTER TABLE turns RENAME TO old_turns;
CREATE TABLE turns (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    agent         TEXT NOT NULL,
    conversation  TEXT NOT NULL,
    schedule      TEXT NOT NULL,            -- the id of the schedule whose turn it is
    status        TEXT NOT NULL,
    attempt       INTEGER NOT NULL,
    started_at    INTEGER NOT NULL,
    ended_at      INTEGER,
    input_tokens  INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0,
    usd           REAL NOT NULL DEFAULT 0,
    messages      TEXT NOT NULL,            -- JSON: their ids
    channels      TEXT,                     -- JSON: where the answer went
    tree          TEXT,                     -- JSON: the run's working tree, if it has changed one
    failure       TEXT NOT NULL DEFAULT '', -- its kind
    error         TEXT NOT NULL DEFAULT '',
    log           TEXT NOT NULL DEFAULT '', -- what a program printed as it failed
    calls         TEXT,                     -- JSON: the agent's tool calls
    answer        TEXT NOT NULL DEFAULT '',
    prompt        TEXT NOT NULL DEFAULT '',
    transcript    TEXT                      -- JSON: its last part
);
UPDATE sqlite_sequence SET name = 'turns' WHERE name = 'old_turns';
INSERT INTO turns (id, agent, conversation, schedule, status, attempt, started_at, ended_at,
        input_tokens, output_tokens, usd, messages, channels, error, calls, answer, prompt)
    SELECT * FROM old_turns;
DROP TABLE old_turns;
CREATE INDEX turns_agent ON turns (agent, id);
CREATE INDEX turns_started ON turns (started_at);

CREATE TABLE transcripts (
    turn       INTEGER NOT NULL,
    first_step INTEGER NOT NULL, -- how many steps come before this part
    steps      TEXT NOT NULL,    -- JSON
    PRIMARY KEY (turn, first_step)
);

-- A running turn belongs to a context, and no longer to its agent. The key lets a context have one at most.

CREATE TABLE running (
    agent     TEXT NOT NULL,
    context   TEXT NOT NULL,
    turn      INTEGER NOT NULL,
    lease     INTEGER NOT NULL,               -- under which the turn runs; always 0 on SQLite
    stopped   BOOLEAN NOT NULL DEFAULT FALSE, -- the turn is over, but its runner has yet to return
    asked     BOOLEAN NOT NULL DEFAULT FALSE, -- it has asked for an approval, so its end must look for open requests
    overruled TEXT,                           -- JSON: what the operator has removed or cleared during the turn
    PRIMARY KEY (agent, context)
) WITHOUT ROWID;
INSERT INTO running (agent, context, turn, lease, stopped)
    SELECT a.id, t.conversation, t.id, a.lease, t.status = 'stopped' FROM agents a JOIN turns t ON t.id = a.turn;

ALTER TABLE agents RENAME TO old_agents;
CREATE TABLE agents (
    id        TEXT PRIMARY KEY,
    active    BOOLEAN NOT NULL DEFAULT TRUE,  -- it is in the config
    paused    BOOLEAN NOT NULL DEFAULT FALSE,
    ready     BOOLEAN NOT NULL DEFAULT FALSE, -- it may have a ready message
    turns     INTEGER NOT NULL DEFAULT 0,     -- how many it has running
    max_turns INTEGER NOT NULL DEFAULT 1,     -- how many it may
    last_turn INTEGER NOT NULL DEFAULT 0,
    resume_at INTEGER,                        -- when its pause ends by itself
    removed   BOOLEAN NOT NULL DEFAULT FALSE, -- by the program, and not merely absent from a config
    revision  INTEGER NOT NULL DEFAULT 0,     -- rises each time that the program sets or removes it
    old_id    TEXT NOT NULL DEFAULT '',       -- the one that it is renamed from
    account   TEXT NOT NULL DEFAULT '',       -- whose provider's limit it shares
    zone      TEXT NOT NULL DEFAULT '',       -- the default zone that its schedules have followed
    own_zone  TEXT NOT NULL DEFAULT '',
    node      TEXT NOT NULL DEFAULT '',       -- the one that it is pinned to
    declarer  TEXT NOT NULL DEFAULT '',       -- the node whose config last gave it
    limits    TEXT                            -- JSON: for a node that does not have it
) WITHOUT ROWID;
INSERT INTO agents (id, active, paused, ready, turns, last_turn, node, declarer, limits)
    SELECT id, active, paused, ready, id IN (SELECT agent FROM running), last_turn, node, declarer, limits FROM old_agents;
DROP TABLE old_agents;
CREATE INDEX agents_claimable ON agents (last_turn, id) WHERE ready AND active AND NOT paused AND turns < max_turns;
CREATE INDEX agents_resuming ON agents (resume_at) WHERE resume_at IS NOT NULL;

-- A turn can put a hold on its agent, or on all agents of its account.
CREATE TABLE agent_holds (
    holder   TEXT PRIMARY KEY, -- an agent's id, or account/NAME
    refusals INTEGER NOT NULL, -- how many turns in a row have met its cause
    until    INTEGER NOT NULL,
    detail   TEXT NOT NULL     -- JSON: the hold
) WITHOUT ROWID;

-- A context knows whether guests write in it.

CREATE TABLE contexts (
    agent       TEXT NOT NULL,
    name        TEXT NOT NULL,
    generation  INTEGER NOT NULL DEFAULT 0,     -- rises each time that it is replaced
    used        BOOLEAN NOT NULL DEFAULT FALSE, -- this generation has a history
    inherited   TEXT NOT NULL DEFAULT '',       -- this generation's id before its agent was renamed
    guest       BOOLEAN NOT NULL DEFAULT FALSE,
    guest_turns TEXT,                           -- JSON: what the guests have used
    saved_at    INTEGER NOT NULL DEFAULT 0,     -- for a guests' context, its last turn
    recaps      TEXT,                           -- JSON: answers of fresh turns, for the next turn
    data        BLOB,                           -- the runner's own
    PRIMARY KEY (agent, name)
);
INSERT INTO contexts (agent, name, generation, used, recaps, data) SELECT * FROM conversations;
DROP TABLE conversations;
CREATE INDEX contexts_idle ON contexts (saved_at) WHERE guest;

-- A context is the guests' if one has written in it, if it is a group's or a participant's,
-- or if the history no longer shows that the operator wrote in it.
UPDATE contexts SET guest = TRUE, saved_at = coalesce((SELECT min(time) FROM events), 0) WHERE name <> 'main' AND (
    (agent, name) IN (SELECT agent, conversation FROM messages WHERE trust = 'public' OR trust = 'participant' AND NOT by_agent)
    OR name LIKE 'telegram:%' OR name LIKE 'mail:%'
    OR name NOT LIKE 'chat:%' AND (agent, name) NOT IN (SELECT agent, conversation FROM messages WHERE trust = 'operator'));
UPDATE contexts SET saved_at = latest.started_at
    FROM (SELECT agent, conversation, max(started_at) AS started_at FROM turns GROUP BY agent, conversation) AS latest
    WHERE guest AND contexts.agent = latest.agent AND name = latest.conversation;

-- A schedule may have bounds, follow another, and outlast its place in the config.

ALTER TABLE schedules RENAME TO old_schedules;
CREATE TABLE schedules (
    key          INTEGER PRIMARY KEY AUTOINCREMENT,
    agent        TEXT NOT NULL,
    name         TEXT NOT NULL,
    folded       TEXT NOT NULL DEFAULT '',       -- its name in lower case, where that differs
    next_at      INTEGER,
    last_at      INTEGER,
    paused       BOOLEAN NOT NULL DEFAULT FALSE,
    paused_after INTEGER NOT NULL DEFAULT 0,     -- if it has paused itself, after how many failures in a row
    resume_at    INTEGER,                        -- when its pause ends by itself
    dormant      BOOLEAN NOT NULL DEFAULT FALSE, -- its agent has left the config
    left_at      INTEGER,                        -- when it has left the config itself
    spent        BOOLEAN NOT NULL DEFAULT FALSE, -- a config one-shot that is over, kept so that it fires once
    failures     INTEGER NOT NULL DEFAULT 0,
    posted       INTEGER NOT NULL DEFAULT 0,     -- the occurrences that have gone towards its count
    seen         TEXT NOT NULL DEFAULT '',
    owner        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    kind         TEXT NOT NULL,
    expression   TEXT NOT NULL,
    at           INTEGER,
    zone         TEXT NOT NULL,
    floating     TEXT NOT NULL DEFAULT '',       -- how it follows the default zone, if it names none
    calendar     TEXT NOT NULL DEFAULT '',
    follows      TEXT NOT NULL DEFAULT '',       -- the id of the schedule that it comes after
    channel      TEXT NOT NULL,
    thread       TEXT NOT NULL,
    trust        TEXT NOT NULL,
    by_agent     BOOLEAN NOT NULL,
    lifetime     TEXT NOT NULL,
    cause        INTEGER NOT NULL,
    lease        INTEGER NOT NULL DEFAULT 0,     -- under which it was booked; an ephemeral one ends with it
    origin       TEXT,                           -- JSON: the job, the guest and the sender behind it
    options      TEXT,                           -- JSON: check, context, lateness, jitter, limits
    bounds       TEXT,                           -- JSON, with a copy of its calendar
    body         TEXT NOT NULL,
    UNIQUE (agent, name),
    CHECK (NOT (by_agent AND trust = 'operator'))
);
UPDATE sqlite_sequence SET name = 'schedules' WHERE name = 'old_schedules';
INSERT INTO schedules (key, agent, name, next_at, last_at, paused, dormant, spent, failures, seen, owner, conversation,
        kind, expression, at, zone, channel, thread, trust, by_agent, lifetime, cause, lease, options, body)
    SELECT * FROM old_schedules;
DROP TABLE old_schedules;
UPDATE schedules SET folded = lower(name) WHERE name <> lower(name) AND kind <> 'wake';

-- In format 1, only a schedule's last event of a pause tells whether it has paused itself.
UPDATE schedules SET paused_after = failures WHERE paused AND failures > 0 AND coalesce((
    SELECT text FROM events WHERE agent = schedules.agent AND schedule = schedules.agent || '/' || schedules.name AND type = 'paused'
    ORDER BY id DESC LIMIT 1), '') NOT LIKE 'by the operator%';

-- Schedules that are due together fire in the order of their agents, so that the rows of a batch share pages.
CREATE INDEX schedules_due ON schedules (next_at, agent) WHERE next_at IS NOT NULL AND NOT paused AND NOT dormant;
CREATE INDEX schedules_declared ON schedules (agent) WHERE owner = 'config';
CREATE INDEX schedules_own ON schedules (agent, conversation) WHERE owner = 'agent';
CREATE INDEX schedules_ephemeral ON schedules (agent, conversation) WHERE lifetime = 'ephemeral';
CREATE INDEX schedules_folded ON schedules (agent, folded) WHERE folded <> '';
CREATE INDEX schedules_left ON schedules (left_at) WHERE left_at IS NOT NULL;
CREATE INDEX schedules_calendar ON schedules (agent) WHERE calendar <> '';
CREATE INDEX schedules_followers ON schedules (follows) WHERE follows <> '';
CREATE INDEX schedules_resuming ON schedules (resume_at) WHERE resume_at IS NOT NULL;
CREATE INDEX schedules_self_paused ON schedules (last_at) WHERE paused_after > 0;

-- Format 1 did not keep who asked for a booking, so in a guests' context it counts as theirs.
-- A mail address and a direct chat each have one sender, whose id is the address's name.

ALTER TABLE workers ADD COLUMN origin TEXT; -- JSON, as a schedule's
UPDATE workers SET origin = json_object('guest', trust) WHERE (agent, conversation) IN (SELECT agent, name FROM contexts WHERE guest);
UPDATE schedules SET origin = json_object(
        'guest', CASE WHEN by_agent AND (agent, conversation) IN (SELECT agent, name FROM contexts WHERE guest) THEN trust ELSE '' END,
        'sender', CASE WHEN (channel LIKE 'mail:%' OR channel LIKE 'telegram:%' AND channel NOT LIKE 'telegram:-%' AND channel NOT LIKE '%/%') THEN substr(channel, instr(channel, ':') + 1) ELSE '' END)
    WHERE owner = 'agent';
UPDATE messages SET origin = json_object(
        'guest', CASE WHEN by_agent AND (agent, conversation) IN (SELECT agent, name FROM contexts WHERE guest) THEN trust ELSE '' END,
        'sender', CASE WHEN (channel LIKE 'mail:%' OR channel LIKE 'telegram:%' AND channel NOT LIKE 'telegram:-%' AND channel NOT LIKE '%/%') THEN substr(channel, instr(channel, ':') + 1) ELSE '' END)
    WHERE (ended_at IS NULL OR state = 'failed') AND (source = 'user' OR cause <> 0);

-- A delivery may be a request for approval, and a person can reply to what it has posted in a chat.

ALTER TABLE outbox RENAME TO old_outbox;
CREATE TABLE outbox (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    id        TEXT NOT NULL UNIQUE,
    state     TEXT NOT NULL,
    attempts  INTEGER NOT NULL DEFAULT 0,
    begun     INTEGER NOT NULL DEFAULT 0, -- attempts that began since the last one that ended
    retry_at  INTEGER,
    queued_at INTEGER NOT NULL,
    ended_at  INTEGER,
    agent     TEXT NOT NULL,
    turn      INTEGER NOT NULL,
    schedule  TEXT NOT NULL,
    job       TEXT NOT NULL DEFAULT '',   -- the title or the name of the schedule behind it
    kind      TEXT NOT NULL,
    approval  INTEGER NOT NULL DEFAULT 0,
    code      TEXT NOT NULL DEFAULT '',   -- of what rouse itself says, by which a program can word it
    until     INTEGER,                    -- the time that such a line names
    channel   TEXT NOT NULL,
    thread    TEXT NOT NULL,
    topic     TEXT NOT NULL,
    chat      TEXT NOT NULL DEFAULT '',   -- once it has posts, its channel without the thread
    posts     TEXT NOT NULL DEFAULT '',   -- their ids, each between two line breaks
    error     TEXT NOT NULL DEFAULT '',
    text      TEXT NOT NULL
);
UPDATE sqlite_sequence SET name = 'outbox' WHERE name = 'old_outbox';
INSERT INTO outbox (seq, id, state, attempts, retry_at, queued_at, ended_at, agent, turn, schedule, kind, channel, thread, topic, error, text)
    SELECT * FROM old_outbox;
DROP TABLE old_outbox;
CREATE INDEX outbox_open ON outbox (state, channel, seq) WHERE state <> 'delivered';
CREATE INDEX outbox_turn ON outbox (turn);
CREATE INDEX outbox_delivered ON outbox (ended_at) WHERE state = 'delivered';
CREATE INDEX outbox_posted ON outbox (chat, seq) WHERE chat <> '';
CREATE INDEX outbox_approvals ON outbox (channel, seq) WHERE approval <> 0 AND state = 'pending';

-- An event is a kind with fields, and is put in words when it is read. One that has a text keeps it.

ALTER TABLE events ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE events ADD COLUMN detail TEXT; -- JSON
UPDATE events SET kind = 'neverAhead' WHERE type = 'missed' AND text LIKE 'its time had passed when it first appeared%';
CREATE INDEX events_alerts ON events (id) WHERE type = 'alert';

-- Calls that were put to the operator.

CREATE TABLE approvals (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent        TEXT NOT NULL,
    job_key      INTEGER NOT NULL, -- of the schedule that began the turn or its chain; 0 for none
    conversation TEXT NOT NULL,
    asker        TEXT NOT NULL,    -- the trust of the least trusted person behind the turn
    turn         INTEGER NOT NULL,
    schedule     TEXT NOT NULL,
    channel      TEXT NOT NULL,    -- where it was sent
    verdict      TEXT NOT NULL,
    standing     BOOLEAN NOT NULL, -- it was approved for always
    asked_at     INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    digest       TEXT NOT NULL,
    tool         TEXT NOT NULL,
    input        TEXT NOT NULL
);
CREATE INDEX approvals_open ON approvals (id) WHERE verdict = 'open';
CREATE INDEX approvals_standing ON approvals (agent, digest) WHERE standing;
CREATE INDEX approvals_asked ON approvals (asked_at);

-- A file is stored a part at a time. It is loose until its message, or the answer of its turn, is stored too.

CREATE TABLE files (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    agent     TEXT NOT NULL,
    message   INTEGER NOT NULL DEFAULT 0,
    turn      INTEGER NOT NULL DEFAULT 0,
    guest     BOOLEAN NOT NULL, -- it counts towards what the agent's guests may store
    lease     INTEGER NOT NULL, -- under which it was stored
    stored_at INTEGER NOT NULL, -- 0 once it is given up
    size      INTEGER NOT NULL, -- the most that it may have, until it is whole
    name      TEXT NOT NULL
);
CREATE INDEX files_message ON files (message);
CREATE INDEX files_turn ON files (turn);
CREATE INDEX files_stored ON files (stored_at);
CREATE INDEX files_guests ON files (agent, size) WHERE guest;
CREATE TABLE file_parts (
    file   INTEGER NOT NULL,
    number INTEGER NOT NULL,
    data   BLOB NOT NULL,
    PRIMARY KEY (file, number)
);
