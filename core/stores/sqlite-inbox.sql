-- The inbox in SQLite and D1. Times are milliseconds since 1970, by the database's clock. An operation's statements run
-- in one transaction. Each takes the same JSON text, and answers in one column whose fields are joined by char(31).
-- core/src/inbox/operation.rs says what each does. This file follows sqlite.sql.

-- name: inbox_schema
-- Only a pending event has a due_at. A row with a token is with a worker, which holds its whole lane until held_until.
-- The body is last, so that reading the other columns never follows it to another page.
CREATE TABLE IF NOT EXISTS lacre_inbox (
  seq INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL,
  id TEXT NOT NULL,
  type TEXT NOT NULL,
  lane TEXT NOT NULL,
  place INTEGER NOT NULL,
  rank INTEGER,
  received_at INTEGER NOT NULL,
  status TEXT NOT NULL,
  due_at INTEGER,
  settled_at INTEGER,
  token TEXT,
  held_until INTEGER,
  attempts INTEGER NOT NULL DEFAULT 0,
  spent INTEGER NOT NULL DEFAULT 0,
  crash INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  size INTEGER,
  body TEXT,
  UNIQUE (namespace, id)
);
CREATE INDEX IF NOT EXISTS lacre_inbox_states ON lacre_inbox (namespace, lane, rank) WHERE rank IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_bodies ON lacre_inbox (received_at) WHERE size IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_due ON lacre_inbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_turns ON lacre_inbox (lane, namespace, place) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_held ON lacre_inbox (lane, namespace) WHERE token IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_settled ON lacre_inbox (status, settled_at) WHERE settled_at IS NOT NULL;
-- Until direct_until, events may have been handled without the inbox.
CREATE TABLE IF NOT EXISTS lacre_inbox_namespaces (
  namespace TEXT PRIMARY KEY,
  direct_until INTEGER,
  stall_reported_at INTEGER
) WITHOUT ROWID;

-- name: inbox_setup
{inbox_schema}

-- name: inbox_input
input AS MATERIALIZED (
  SELECT doc, json_extract(doc, '$.namespace') AS namespace, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) AS now
  FROM (SELECT CAST(:input AS TEXT) AS doc)
)

-- name: inbox_now
(SELECT now FROM input)

-- name: inbox_is_served
-- `reach` is a prefix's length, or more than any name's.
substr(event.namespace, 1, (SELECT json_extract(doc, '$.reach') FROM input)) = (SELECT namespace FROM input)

-- name: inbox_lane_is_free
NOT EXISTS (
  SELECT 1 FROM lacre_inbox held INDEXED BY lacre_inbox_held
  WHERE held.lane = event.lane AND held.namespace = event.namespace AND held.token IS NOT NULL AND held.held_until > {inbox_now}
)

-- name: inbox_exists
SELECT 'exists' AS line FROM sqlite_master WHERE name = 'lacre_inbox_namespaces' AND :input IS NOT NULL;

-- name: inbox_namespaces
SELECT namespace AS line FROM lacre_inbox_namespaces WHERE :input IS NOT NULL ORDER BY namespace;

-- name: inbox_store
WITH {inbox_input}
INSERT OR IGNORE INTO lacre_inbox_namespaces (namespace, direct_until)
SELECT namespace, (SELECT {inbox_now} FROM lacre_claims claim WHERE claim.namespace = named.namespace)
FROM (SELECT DISTINCT json_extract(value, '$.namespace') AS namespace FROM input, json_each(doc)) named;
WITH {inbox_input}, batch AS MATERIALIZED (
  SELECT value, now, json_extract(value, '$.body') AS body, EXISTS (
    SELECT 1 FROM lacre_claims claim
    WHERE claim.namespace = json_extract(value, '$.namespace') AND claim.id = json_extract(value, '$.id')
      AND done AND (expires_at IS NULL OR expires_at > now)
  ) AS is_done FROM input, json_each(doc)
)
INSERT INTO lacre_inbox (namespace, id, type, lane, place, rank, received_at, status, due_at, size, body)
SELECT
  json_extract(value, '$.namespace'), json_extract(value, '$.id'), json_extract(value, '$.type'), json_extract(value, '$.lane'),
  json_extract(value, '$.place'), json_extract(value, '$.rank'), now, iif(is_done, 'done', 'pending'), iif(is_done, NULL, now),
  length(body), body
FROM batch WHERE true
ON CONFLICT (namespace, id) DO UPDATE SET
  status = 'pending', due_at = excluded.received_at, settled_at = NULL, spent = 0,
  size = coalesce(size, excluded.size), body = coalesce(body, excluded.body)
WHERE status = 'unhandled' OR status = 'failed' AND EXISTS (
  SELECT 1 FROM batch WHERE json_extract(value, '$.id') = excluded.id
    AND json_extract(value, '$.namespace') = excluded.namespace AND json_extract(value, '$.signed')
)
RETURNING iif(status = 'done', 'done', namespace || char(31) || id) AS line;

-- name: inbox_peek
WITH {inbox_input}
SELECT 'due' AS line FROM lacre_inbox event WHERE due_at <= {inbox_now} AND {inbox_is_served} LIMIT 1;

-- name: inbox_take
-- A row that still has a token was with a worker that died.
WITH {inbox_input}, heads AS MATERIALIZED (
  SELECT namespace, lane, min(due_at) AS due_at, min(seq) AS seq FROM (
    SELECT namespace, lane, due_at, seq FROM lacre_inbox event INDEXED BY lacre_inbox_due
    WHERE due_at <= {inbox_now} AND {inbox_is_served} AND {inbox_lane_is_free} AND NOT EXISTS (
      SELECT 1 FROM lacre_claims claim
      WHERE claim.namespace = event.namespace AND claim.id = event.id AND NOT done AND expires_at > {inbox_now}
    )
    ORDER BY due_at, seq LIMIT (SELECT json_extract(doc, '$.events') FROM input)
  ) GROUP BY namespace, lane
), chosen AS MATERIALIZED (
  SELECT event.seq, row_number() OVER turns AS turn, sum(event.size) OVER turns - event.size AS bytes_before
  FROM heads CROSS JOIN lacre_inbox event ON event.seq IN (
    SELECT seq FROM lacre_inbox INDEXED BY lacre_inbox_turns
    WHERE lane = heads.lane AND namespace = heads.namespace AND due_at <= {inbox_now}
    ORDER BY place, seq
    LIMIT (SELECT max(json_extract(doc, '$.depth'), json_extract(doc, '$.events') / max(1, (SELECT count(*) FROM heads))) FROM input)
  )
  WINDOW turns AS (ORDER BY heads.due_at, heads.seq, event.place, event.seq)
)
UPDATE lacre_inbox SET
  crash = max(crash, token IS NOT NULL),
  token = (SELECT json_extract(doc, '$.token') FROM input),
  held_until = (SELECT now + json_extract(doc, '$.lease') FROM input)
WHERE seq IN (
  SELECT seq FROM chosen, input WHERE turn <= json_extract(doc, '$.events') AND bytes_before < json_extract(doc, '$.bytes')
)
RETURNING coalesce((
  SELECT iif(done, 'done', 'busy') FROM lacre_claims claim
  WHERE claim.namespace = lacre_inbox.namespace AND claim.id = lacre_inbox.id AND (expires_at IS NULL OR expires_at > {inbox_now})
), 'held') || char(31) || seq || char(31) || place || char(31) || namespace || char(31) || id || char(31) || lane AS line;
WITH {inbox_input}
INSERT INTO lacre_claims (namespace, id, token, done, expires_at)
SELECT namespace, id, token, 0, held_until FROM lacre_inbox INDEXED BY lacre_inbox_held
WHERE token = (SELECT json_extract(doc, '$.token') FROM input)
ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = 0, expires_at = excluded.expires_at
WHERE expires_at <= {inbox_now};

-- name: inbox_state
state.seq || char(31) || state.rank || char(31)
  || coalesce((SELECT direct_until FROM lacre_inbox_namespaces known WHERE known.namespace = state.namespace), 0)
  || char(31) || state.id || char(31)

-- name: inbox_load
-- The rank before the newest is needed only to break a tie.
WITH {inbox_input}, loaded AS MATERIALIZED (
  SELECT value AS seq FROM input, json_each(doc, '$.events')
), lanes AS MATERIALIZED (
  SELECT number, namespace, lane, (
    SELECT max(rank) FROM lacre_inbox WHERE namespace = named.namespace AND lane = named.lane AND rank IS NOT NULL
  ) AS newest FROM (
    SELECT json_extract(value, '$.number') AS number, json_extract(value, '$.namespace') AS namespace,
      json_extract(value, '$.lane') AS lane
    FROM input, json_each(doc, '$.lanes')
  ) named
)
SELECT 'event' || char(31) || seq || char(31) || attempts || char(31) || spent || char(31) || crash || char(31) || type
  || char(31) || body AS line
FROM lacre_inbox WHERE seq IN loaded
UNION ALL
SELECT 'state' || char(31) || number || char(31) || {inbox_state} || iif(state.seq IN loaded, 'loaded', coalesce(state.body, ''))
FROM lanes CROSS JOIN lacre_inbox state ON state.seq IN (
  SELECT seq FROM lacre_inbox WHERE namespace = lanes.namespace AND lane = lanes.lane AND rank >= iif(
    EXISTS (SELECT 1 FROM lacre_inbox WHERE namespace = lanes.namespace AND lane = lanes.lane AND rank = newest LIMIT 1 OFFSET 1),
    coalesce((SELECT max(rank) FROM lacre_inbox WHERE namespace = lanes.namespace AND lane = lanes.lane AND rank < newest), newest),
    newest
  )
  ORDER BY rank DESC LIMIT (SELECT json_extract(doc, '$.states') FROM input)
);

-- name: inbox_results
{inbox_input}, results AS MATERIALIZED (
  SELECT json_extract(value, '$.seq') AS seq, json_extract(value, '$.namespace') AS namespace, json_extract(value, '$.id') AS id,
    json_extract(value, '$.token') AS token, json_extract(value, '$.status') AS status, json_extract(value, '$.crash') AS crash, value
  FROM input, json_each(doc, '$.events')
)

-- name: inbox_renew
WITH {inbox_results}
UPDATE lacre_claims SET expires_at = (SELECT now + json_extract(doc, '$.lease') FROM input)
WHERE (namespace, id, token) IN (SELECT namespace, id, token FROM results) AND NOT done;
WITH {inbox_results}
UPDATE lacre_inbox SET held_until = (SELECT now + json_extract(doc, '$.lease') FROM input)
WHERE seq IN (SELECT seq FROM results) AND (seq, token) IN (SELECT seq, token FROM results)
RETURNING namespace || char(31) || lane AS line;

-- name: inbox_record
-- A claim is given back by ending its lease, which takes no statement of its own.
WITH {inbox_results}, judged AS MATERIALIZED (
  SELECT results.*, coalesce((
    SELECT CASE WHEN claim.token = results.token THEN iif(done, 'committed', 'recorded') WHEN done THEN 'elsewhere' END
    FROM lacre_claims claim WHERE claim.namespace = results.namespace AND claim.id = results.id
  ), 'lost') AS fate FROM results
), changes AS MATERIALIZED (
  SELECT seq, token, value, fate, iif(fate = 'lost', NULL, crash) AS crash,
    CASE WHEN status = 'done' OR fate IN ('committed', 'elsewhere') THEN 'done' WHEN fate = 'recorded' THEN status END AS status
  FROM judged
)
UPDATE lacre_inbox SET
  status = coalesce(changes.status, lacre_inbox.status),
  due_at = CASE WHEN changes.status IS NULL THEN due_at
    WHEN changes.status = 'pending' THEN {inbox_now} + json_extract(value, '$.wait') END,
  settled_at = CASE WHEN changes.status IS NULL THEN settled_at WHEN changes.status IN ('failed', 'unhandled') THEN {inbox_now} END,
  token = iif(lacre_inbox.token = changes.token AND changes.crash IS NOT 2 OR changes.status IS 'done', NULL, lacre_inbox.token),
  attempts = iif(changes.crash IS NULL, attempts, json_extract(value, '$.attempts')),
  spent = iif(changes.crash IS NULL, spent, json_extract(value, '$.spent')),
  crash = coalesce(changes.crash, lacre_inbox.crash),
  error = CASE WHEN changes.status IS NULL THEN error WHEN changes.status <> 'done' THEN json_extract(value, '$.error') END
FROM changes WHERE lacre_inbox.seq IN (SELECT seq FROM results) AND lacre_inbox.seq = changes.seq
RETURNING seq || char(31) || (SELECT fate FROM changes WHERE changes.seq = lacre_inbox.seq) AS line;
WITH {inbox_results}
UPDATE lacre_claims SET
  done = status IS 'done', expires_at = iif(status IS 'done', (SELECT now + json_extract(doc, '$.keep') FROM input), 0)
FROM results
WHERE lacre_claims.namespace = results.namespace AND lacre_claims.id = results.id AND lacre_claims.token = results.token
  AND NOT done AND crash IS NOT 2;

-- name: inbox_sweep
WITH {inbox_input}
UPDATE lacre_inbox SET body = NULL, size = NULL WHERE seq IN (
  SELECT seq FROM lacre_inbox event INDEXED BY lacre_inbox_bodies
  WHERE size IS NOT NULL AND received_at < (SELECT now - json_extract(doc, '$.retention') FROM input)
    AND status IN ('done', 'unhandled') AND {inbox_is_served}
  LIMIT 500
)
RETURNING 'swept' AS line;
WITH {inbox_input}
DELETE FROM lacre_claims WHERE (namespace, id) IN (
  SELECT namespace, id FROM lacre_claims WHERE done AND expires_at <= {inbox_now} LIMIT 500
)
RETURNING 'swept' AS line;

-- name: inbox_passed_over
WITH {inbox_input}
SELECT DISTINCT namespace || char(31) || type AS line FROM lacre_inbox event
WHERE status = 'unhandled' AND settled_at > (SELECT now - json_extract(doc, '$.within') FROM input)
  AND size IS NOT NULL AND {inbox_is_served};

-- name: inbox_filter
{inbox_input}, wanted AS MATERIALIZED (
  SELECT namespace, json_extract(doc, '$.id') AS id, json_extract(doc, '$.object') AS object,
    json_extract(doc, '$.status') AS status, json_extract(doc, '$.type') AS type, json_extract(doc, '$.reach') AS reach,
    json_extract(doc, '$.cursor') AS cursor, now - json_extract(doc, '$.within') AS since,
    coalesce(json_extract(doc, '$.limit'), -1) AS most
  FROM input
)

-- name: inbox_of_object
-- A lane is the object's id, a tab, and its scope.
namespace = (SELECT namespace FROM wanted) AND rank IS NOT NULL
  AND lane >= (SELECT object || char(9) FROM wanted) AND lane < (SELECT object || char(10) FROM wanted)

-- name: inbox_fits
event.seq < bound.seq AND +event.namespace = bound.namespace AND coalesce(instr(bound.status, event.status), 1)
  AND substr(replace(lower(event.type), '_', '.'), 1, bound.reach) = bound.type AND substr(event.type, bound.reach, 1) <> '_'

-- name: inbox_matches
-- Either `narrowed` has the candidates, from an index, or the table is read from its end.
bound AS MATERIALIZED (
  SELECT *, coalesce(id, object, nullif(status, 'done')) IS NULL AS reads_all, iif(cursor IS NULL, 9223372036854775807, (
    SELECT seq FROM lacre_inbox event WHERE event.namespace = wanted.namespace AND event.id = wanted.cursor
  )) AS seq FROM wanted
), narrowed AS (
  SELECT seq FROM lacre_inbox WHERE namespace = (SELECT namespace FROM wanted) AND id = (SELECT id FROM wanted)
  UNION ALL
  SELECT seq FROM lacre_inbox INDEXED BY lacre_inbox_states WHERE {inbox_of_object} AND (SELECT id FROM wanted) IS NULL
  UNION ALL
  SELECT event.seq FROM wanted CROSS JOIN lacre_inbox event INDEXED BY lacre_inbox_due
  WHERE coalesce(wanted.id, wanted.object) IS NULL AND instr(wanted.status, 'pending') AND due_at IS NOT NULL
  UNION ALL
  SELECT event.seq FROM wanted CROSS JOIN json_each('["failed","unhandled"]') CROSS JOIN lacre_inbox event
  WHERE coalesce(wanted.id, wanted.object) IS NULL AND instr(wanted.status, value)
    AND event.status = value AND settled_at > coalesce(since, 0)
), matches AS MATERIALIZED (
  SELECT * FROM (
    SELECT event.seq FROM lacre_inbox event CROSS JOIN bound WHERE event.seq IN narrowed AND {inbox_fits}
      AND (bound.object IS NULL OR instr(event.lane, bound.object || char(9)) = 1)
    ORDER BY event.seq DESC LIMIT (SELECT most FROM wanted)
  )
  UNION ALL SELECT * FROM (
    SELECT event.seq FROM lacre_inbox event CROSS JOIN bound
    WHERE event.seq < (SELECT iif(reads_all, seq, 0) FROM bound) AND {inbox_fits}
    ORDER BY event.seq DESC LIMIT (SELECT most FROM wanted)
  )
)

-- name: inbox_list
WITH {inbox_filter}, {inbox_matches}
SELECT id || char(31) || type || char(31) || lane || char(31) || status || char(31) || attempts || char(31) || received_at
  || char(31) || coalesce(due_at, 'null') || char(31) || coalesce(error, '') || char(31) || coalesce('=' || body, '') AS line
FROM lacre_inbox WHERE seq IN matches ORDER BY seq DESC;

-- name: inbox_retry
WITH {inbox_filter}, {inbox_matches}
UPDATE lacre_inbox SET status = 'pending', due_at = {inbox_now}, settled_at = NULL, spent = iif(status = 'pending', spent, 0)
WHERE seq IN matches AND status <> 'done' AND size IS NOT NULL AND coalesce(due_at > {inbox_now}, true)
RETURNING 'queued' AS line;

-- name: inbox_erase
WITH {inbox_filter}
UPDATE lacre_inbox SET
  size = iif(status IN ('done', 'unhandled'), NULL, size), body = iif(status IN ('done', 'unhandled'), NULL, body)
WHERE {inbox_of_object} AND size IS NOT NULL
RETURNING iif(size IS NULL, 'erased', 'skipped') AS line;

-- name: inbox_latest
WITH {inbox_filter}
SELECT lane || char(31) || {inbox_state} || coalesce(body, '') AS line FROM lacre_inbox state WHERE seq IN (
  SELECT seq FROM lacre_inbox WHERE {inbox_of_object} ORDER BY rank DESC LIMIT (SELECT most FROM wanted)
);

-- name: inbox_forget
WITH {inbox_filter}
DELETE FROM lacre_inbox WHERE namespace = (SELECT namespace FROM wanted) AND id = (SELECT id FROM wanted) AND status = 'done'
RETURNING 'forgotten' AS line;

-- name: inbox_watch
WITH {inbox_input}, stalled AS MATERIALIZED (
  SELECT 1 FROM lacre_inbox event INDEXED BY lacre_inbox_due
  WHERE due_at <= (SELECT now - json_extract(doc, '$.stall') FROM input)
    AND namespace = (SELECT namespace FROM input) AND {inbox_lane_is_free}
    AND NOT EXISTS (
      SELECT 1 FROM lacre_inbox_namespaces known, input
      WHERE known.namespace = input.namespace AND stall_reported_at > now - json_extract(doc, '$.quiet')
    )
  LIMIT 1
), direct AS MATERIALIZED (
  SELECT json_extract(doc, '$.direct') AS millis FROM input
)
UPDATE lacre_inbox_namespaces SET
  direct_until = coalesce({inbox_now} + (SELECT millis FROM direct), direct_until),
  stall_reported_at = coalesce((SELECT {inbox_now} FROM stalled), stall_reported_at)
WHERE namespace = (SELECT namespace FROM input) AND ((SELECT millis FROM direct) IS NOT NULL OR EXISTS (SELECT 1 FROM stalled))
RETURNING coalesce((SELECT millis FROM direct), 0) || char(31) || iif(stall_reported_at IS {inbox_now}, 'stalled', 'quiet') AS line;
