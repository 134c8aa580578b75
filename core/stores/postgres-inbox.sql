-- The inbox in PostgreSQL, by the database's clock. Each operation is one statement with no session state. It takes
-- one JSON text, and answers in one column whose fields are joined by chr(31). core/src/inbox/operation.rs says what
-- each does. This file follows postgres.sql, and uses its sections.
--
-- The queue goes from empty to huge between two runs of ANALYZE, so these are never prepared, and rows are looked up
-- in subqueries that leave the planner no join to get wrong.

-- name: inbox_tables
-- An event is written once. It is done when it has no row in the queue, so finishing rewrites no body.
CREATE TABLE IF NOT EXISTS {home}lacre_inbox (
  seq bigint GENERATED ALWAYS AS IDENTITY,
  namespace text NOT NULL,
  id text NOT NULL,
  type text NOT NULL,
  lane text COLLATE "C" NOT NULL,
  place bigint NOT NULL,
  rank bigint,
  attempts integer NOT NULL,
  received_at timestamptz NOT NULL DEFAULT now(),
  body text,
  PRIMARY KEY (namespace, id)
);
CREATE INDEX IF NOT EXISTS lacre_inbox_arrivals ON {home}lacre_inbox (namespace, seq);
CREATE INDEX IF NOT EXISTS lacre_inbox_states ON {home}lacre_inbox (namespace, lane, rank) WHERE rank IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_bodies ON {home}lacre_inbox (received_at) WHERE body IS NOT NULL;
-- Only a pending event has a due_at. size is null once the body has gone.
CREATE TABLE IF NOT EXISTS {home}lacre_inbox_queue (
  seq bigint PRIMARY KEY,
  namespace text NOT NULL,
  id text NOT NULL,
  lane text COLLATE "C" NOT NULL,
  place bigint NOT NULL,
  size integer,
  status text NOT NULL DEFAULT 'pending',
  due_at timestamptz DEFAULT now(),
  passed_over_at timestamptz,
  attempts integer NOT NULL DEFAULT 0,
  spent integer NOT NULL DEFAULT 0,
  crash integer NOT NULL DEFAULT 0,
  error text
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX IF NOT EXISTS lacre_inbox_due ON {home}lacre_inbox_queue (due_at, seq) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_turns ON {home}lacre_inbox_queue (lane, namespace, place, seq)
  WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS lacre_inbox_passed_over ON {home}lacre_inbox_queue (passed_over_at)
  WHERE passed_over_at IS NOT NULL;
-- A worker's lease on an object.
CREATE TABLE IF NOT EXISTS {home}lacre_inbox_lanes (
  namespace text NOT NULL,
  lane text COLLATE "C" NOT NULL,
  token text NOT NULL,
  expires_at timestamptz NOT NULL,
  PRIMARY KEY (lane, namespace)
);
-- Until direct_until, in milliseconds since 1970, events may have been handled without the inbox.
CREATE TABLE IF NOT EXISTS {home}lacre_inbox_namespaces (
  namespace text PRIMARY KEY,
  direct_until bigint,
  stall_reported_at timestamptz
);

-- name: inbox_setup
-- IF NOT EXISTS alone fails when processes race to create the tables.
DO $$ DECLARE command text; BEGIN
PERFORM pg_advisory_xact_lock(hashtext('lacre_claims'));
IF to_regclass('{home}lacre_inbox') IS NULL THEN
{inbox_tables}
-- Other roles of the app's may do with these what they may with the claims.
FOR command IN
  SELECT 'GRANT ' || privilege_type || ' ON {home}lacre_inbox, {home}lacre_inbox_queue, {home}lacre_inbox_lanes, '
    || '{home}lacre_inbox_namespaces TO ' || quote_ident(rolname)
  FROM pg_class, aclexplode(relacl) privilege JOIN pg_roles ON pg_roles.oid = privilege.grantee
  WHERE pg_class.oid = to_regclass('{home}lacre_claims')
LOOP EXECUTE command; END LOOP;
{close_tables}
END IF;
END $$;

-- name: inbox_schema
{inbox_tables}
{lockout}

-- name: inbox_document
CAST(CAST(:input AS text) AS json)

-- name: inbox_is_served
-- `reach` is a prefix's length, or more than any name's.
left(namespace, (SELECT reach FROM input)) = (SELECT input.namespace FROM input)

-- name: inbox_lane_is_held
(
  SELECT expires_at > now() FROM {home}lacre_inbox_lanes held
  WHERE held.lane = queue.lane AND held.namespace = queue.namespace
)

-- name: inbox_exists
SELECT 'exists' AS line WHERE to_regclass('{home}lacre_inbox') IS NOT NULL AND CAST(:input AS text) IS NOT NULL;

-- name: inbox_namespaces
SELECT namespace AS line FROM {home}lacre_inbox_namespaces WHERE CAST(:input AS text) IS NOT NULL ORDER BY namespace;

-- name: inbox_store
-- Batches insert in one order, so that they cannot deadlock.
WITH batch AS MATERIALIZED (
  SELECT * FROM json_to_recordset({inbox_document})
    AS batch(namespace text, id text, type text, lane text, place bigint, rank bigint, signed boolean, body text)
  WHERE (SELECT {is_not_in_transaction} AND {is_at_home})
), introduced AS (
  INSERT INTO {home}lacre_inbox_namespaces (namespace, direct_until)
  SELECT namespace, (
    SELECT floor(extract(epoch FROM now()) * 1000) FROM {home}lacre_claims claim
    WHERE claim.namespace = named.namespace ORDER BY claim.id LIMIT 1
  )
  FROM (SELECT DISTINCT namespace FROM batch) named
  WHERE (SELECT true FROM {home}lacre_inbox_namespaces known WHERE known.namespace = named.namespace) IS NULL
  ORDER BY namespace
  ON CONFLICT DO NOTHING
), stored AS (
  INSERT INTO {home}lacre_inbox (namespace, id, type, lane, place, rank, body, attempts)
  SELECT namespace, id, type, lane, place, rank, body, coalesce((
    SELECT 0 FROM {home}lacre_claims claim WHERE claim.namespace = batch.namespace AND claim.id = batch.id
      AND done AND (expires_at IS NULL OR expires_at > now())
  ), 1)
  FROM batch ORDER BY namespace COLLATE "C", id COLLATE "C"
  ON CONFLICT DO NOTHING
  RETURNING seq, namespace, id, lane, place, octet_length(body) AS size, attempts
), queued AS (
  INSERT INTO {home}lacre_inbox_queue (seq, namespace, id, lane, place, size)
  SELECT seq, namespace, id, lane, place, size FROM stored WHERE attempts > 0
  RETURNING namespace, id
), resent AS MATERIALIZED (
  SELECT batch.*, (
    SELECT seq FROM {home}lacre_inbox event WHERE event.namespace = batch.namespace AND event.id = batch.id
  ) AS seq
  FROM batch WHERE (SELECT count(*) FROM stored) < (SELECT count(*) FROM batch)
), revived AS (
  UPDATE {home}lacre_inbox_queue queue
  SET status = 'pending', due_at = now(), passed_over_at = NULL, spent = 0, size = octet_length(resent.body)
  FROM resent
  WHERE queue.seq = ANY (ARRAY(SELECT seq FROM resent)) AND queue.seq = resent.seq
    AND (status = 'unhandled' OR status = 'failed' AND resent.signed)
  RETURNING queue.namespace, queue.id, resent.body
), refilled AS (
  UPDATE {home}lacre_inbox event SET body = coalesce(event.body, revived.body) FROM revived
  WHERE event.namespace = revived.namespace AND event.id = revived.id
)
SELECT namespace || chr(31) || id AS line FROM (TABLE queued UNION ALL SELECT namespace, id FROM revived) due
WHERE (SELECT pg_notify('lacre_inbox', '')) IS NOT NULL;

-- name: inbox_peek
WITH input AS MATERIALIZED (SELECT * FROM json_to_record({inbox_document}) AS input(namespace text, reach integer))
SELECT 'due' AS line FROM {home}lacre_inbox_queue WHERE due_at <= now() AND ({inbox_is_served}) IS NOT FALSE
ORDER BY due_at, seq LIMIT 1;

-- name: inbox_claim_has_lapsed
-- A claim that is locked is in a handler's open transaction, and waiting for it would stop every worker.
claim.expires_at <= now() AND EXISTS (
  SELECT FROM {home}lacre_claims same WHERE same.namespace = claim.namespace AND same.id = claim.id FOR UPDATE SKIP LOCKED
)

-- name: inbox_take
-- Lanes are leased before ids, and in one order. The fixed limits keep the estimates too low for JIT to start.
WITH input AS MATERIALIZED (
  SELECT *, now() + lease * interval '1 millisecond' AS expires_at FROM json_to_record({inbox_document})
    AS input(namespace text, reach integer, token text, lease bigint, events integer, depth integer, bytes bigint)
  WHERE {is_not_in_transaction}
), heads AS (
  SELECT namespace, lane, min(turn) AS turn FROM (
    SELECT *, row_number() OVER () AS turn FROM (
      SELECT namespace, lane FROM {home}lacre_inbox_queue queue
      WHERE due_at <= now() AND CASE WHEN NOT {inbox_is_served} THEN false WHEN {inbox_lane_is_held} THEN false ELSE (
        SELECT done OR {inbox_claim_has_lapsed}
        FROM {home}lacre_claims claim WHERE claim.namespace = queue.namespace AND claim.id = queue.id
      ) IS NOT FALSE END
      ORDER BY due_at, seq LIMIT 256
    ) free LIMIT (SELECT events FROM input)
  ) oldest GROUP BY namespace, lane ORDER BY turn
), chosen AS MATERIALIZED (
  SELECT * FROM (
    SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM (
      SELECT heads.*, event.* FROM heads, LATERAL (
        SELECT seq, id, place, size FROM {home}lacre_inbox_queue queue
        WHERE queue.lane = heads.lane AND queue.namespace = heads.namespace
          AND due_at IS NOT NULL AND (due_at <= now()) IS NOT FALSE
        ORDER BY place, seq LIMIT (SELECT greatest(depth, events / (SELECT count(*) FROM heads)) FROM input)
      ) event LIMIT 256
    ) events LIMIT (SELECT events FROM input)
  ) sized WHERE bytes_before < (SELECT bytes FROM input)
), lanes AS MATERIALIZED (
  SELECT DISTINCT namespace, lane FROM chosen ORDER BY lane, namespace
), leased AS (
  INSERT INTO {home}lacre_inbox_lanes (namespace, lane, token, expires_at)
  SELECT namespace, lane, (SELECT token FROM input), (SELECT expires_at FROM input) FROM lanes
  ON CONFLICT DO NOTHING
  RETURNING namespace, lane
), inherited AS (
  UPDATE {home}lacre_inbox_lanes SET token = (SELECT token FROM input), expires_at = (SELECT expires_at FROM input)
  WHERE ctid = ANY (ARRAY(
    SELECT (
      SELECT ctid FROM {home}lacre_inbox_lanes held
      WHERE held.lane = lanes.lane AND held.namespace = lanes.namespace AND expires_at <= now() FOR UPDATE SKIP LOCKED
    ) FROM (TABLE lanes EXCEPT TABLE leased) lanes
  ))
  RETURNING namespace, lane
), judged AS MATERIALIZED (
  SELECT chosen.*, CASE
    WHEN ((namespace, lane) IN (TABLE leased UNION ALL TABLE inherited)) IS NOT TRUE THEN 'contended'
    ELSE coalesce((
      SELECT CASE WHEN NOT coalesce({inbox_claim_has_lapsed}, false) THEN CASE WHEN done THEN 'done' ELSE 'busy' END
        WHEN done THEN 'free' ELSE 'crashed' END
      FROM {home}lacre_claims claim WHERE claim.namespace = chosen.namespace AND claim.id = chosen.id
    ), 'free')
  END AS state FROM chosen
), claimed AS (
  INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)
  SELECT namespace, id, (SELECT token FROM input), false, (SELECT expires_at FROM input) FROM judged
  WHERE CASE WHEN state IN ('free', 'crashed') THEN {has_lock} END
  ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = false, expires_at = excluded.expires_at
  WHERE claim.expires_at <= now()
  RETURNING namespace, id
), suspected AS (
  UPDATE {home}lacre_inbox_queue SET crash = greatest(crash, 1)
  WHERE seq = ANY (ARRAY(SELECT seq FROM judged WHERE state = 'crashed'))
)
SELECT concat_ws(chr(31), CASE
  WHEN state IN ('contended', 'done') THEN state WHEN (namespace, id) IN (TABLE claimed) THEN 'held' ELSE 'busy'
END, seq, place, namespace, id, lane) AS line FROM judged ORDER BY turn;

-- name: inbox_load
-- Apart from `take`, so that it sees every state that the lane's last holder saw. The rank before the newest is
-- needed only to break a tie.
WITH input AS MATERIALIZED (
  SELECT * FROM json_to_record({inbox_document}) AS input(lanes json, events bigint[], states integer)
), events AS MATERIALIZED (
  SELECT queue.seq, queue.attempts, spent, crash, event.* FROM {home}lacre_inbox_queue queue, LATERAL (
    SELECT type, body FROM {home}lacre_inbox event WHERE event.namespace = queue.namespace AND event.id = queue.id OFFSET 0
  ) event
  WHERE queue.seq = ANY (CAST((SELECT events FROM input) AS bigint[])) AND (due_at <= now()) IS TRUE
)
SELECT concat_ws(chr(31), 'event', seq, attempts, spent, crash, type, body) AS line FROM events
UNION ALL
SELECT concat_ws(
  chr(31), 'state', lanes.number, state.seq, state.rank,
  coalesce((SELECT direct_until FROM {home}lacre_inbox_namespaces known WHERE known.namespace = lanes.namespace), 0),
  state.id, CASE WHEN state.seq IN (SELECT seq FROM events) THEN 'loaded' ELSE coalesce(state.body, '') END
)
FROM json_to_recordset((SELECT lanes FROM input)) AS lanes(number integer, namespace text, lane text), LATERAL (
  SELECT max(rank) AS rank, count(*) > count(DISTINCT rank) AS is_tied FROM (
    SELECT rank FROM {home}lacre_inbox event
    WHERE event.namespace = lanes.namespace AND event.lane = lanes.lane AND rank IS NOT NULL ORDER BY rank DESC LIMIT 2
  ) two
) newest, LATERAL (
  SELECT seq, rank, id, body FROM {home}lacre_inbox event
  WHERE event.namespace = lanes.namespace AND event.lane = lanes.lane AND rank >= coalesce((
    SELECT rank FROM {home}lacre_inbox earlier
    WHERE newest.is_tied AND earlier.namespace = lanes.namespace AND earlier.lane = lanes.lane AND rank < newest.rank
    ORDER BY rank DESC LIMIT 1
  ), newest.rank)
  ORDER BY rank DESC LIMIT (SELECT states FROM input)
) state;

-- name: inbox_our_lanes
ctid = ANY (ARRAY(
  SELECT (
    SELECT ctid FROM {home}lacre_inbox_lanes held
    WHERE held.lane = lanes.lane AND held.namespace = lanes.namespace AND held.token = lanes.token
  ) FROM json_to_recordset((SELECT lanes FROM input)) AS lanes(namespace text, lane text, token text)
))

-- name: inbox_our_claim
SELECT ctid FROM {home}lacre_claims claim
WHERE claim.namespace = event.namespace AND claim.id = event.id AND claim.token = event.token AND NOT done
FOR UPDATE SKIP LOCKED

-- name: inbox_renew
WITH input AS MATERIALIZED (
  SELECT *, now() + lease * interval '1 millisecond' AS expires_at
  FROM json_to_record({inbox_document}) AS input(lease bigint, lanes json, events json)
), renewed AS (
  UPDATE {home}lacre_claims SET expires_at = (SELECT expires_at FROM input) WHERE ctid = ANY (ARRAY(
    SELECT ({inbox_our_claim}) FROM json_to_recordset((SELECT events FROM input)) AS event(namespace text, id text, token text)
  ))
)
UPDATE {home}lacre_inbox_lanes SET expires_at = (SELECT expires_at FROM input) WHERE {inbox_our_lanes}
RETURNING concat_ws(chr(31), namespace, lane) AS line;

-- name: inbox_record
WITH input AS MATERIALIZED (
  SELECT * FROM json_to_record({inbox_document}) AS input(keep bigint, lanes json, events json)
  WHERE {is_not_in_transaction}
), results AS MATERIALIZED (
  SELECT event.*, held.ctid AS claim, CASE WHEN held.ctid IS NOT NULL THEN 'recorded' ELSE coalesce((
    SELECT CASE WHEN claim.token = event.token THEN 'committed' ELSE 'elsewhere' END FROM {home}lacre_claims claim
    WHERE claim.namespace = event.namespace AND claim.id = event.id AND done
  ), 'lost') END AS fate
  FROM json_to_recordset((SELECT events FROM input)) AS event(
    seq bigint, namespace text, id text, token text,
    status text, attempts integer, spent integer, crash integer, error text, wait bigint
  ) LEFT JOIN LATERAL ({inbox_our_claim}) held ON true
), done AS MATERIALIZED (
  SELECT * FROM results WHERE status = 'done' OR fate IN ('committed', 'elsewhere')
), completed AS (
  INSERT INTO {home}lacre_claims (namespace, id, token, done, expires_at)
  SELECT namespace, id, token, true, now() + (SELECT keep FROM input) * interval '1 millisecond' FROM done
  WHERE fate = 'recorded'
  ON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at
), dequeued AS (
  DELETE FROM {home}lacre_inbox_queue WHERE seq = ANY (ARRAY(SELECT seq FROM done))
), counted AS (
  UPDATE {home}lacre_inbox event SET attempts = done.attempts FROM done
  WHERE done.attempts > 1 AND event.namespace = done.namespace AND event.id = done.id
), undone AS MATERIALIZED (
  SELECT * FROM results WHERE fate = 'recorded' AND status IS DISTINCT FROM 'done'
), released AS (
  DELETE FROM {home}lacre_claims WHERE ctid = ANY (ARRAY(SELECT claim FROM undone WHERE crash IS DISTINCT FROM 2))
), updated AS (
  UPDATE {home}lacre_inbox_queue queue SET
    status = coalesce(undone.status, queue.status),
    due_at = CASE WHEN undone.status IS NULL THEN due_at ELSE now() + wait * interval '1 millisecond' END,
    passed_over_at = CASE WHEN undone.status = 'unhandled' THEN now() END,
    attempts = undone.attempts, spent = undone.spent, crash = undone.crash,
    error = CASE WHEN undone.status IS NULL THEN queue.error ELSE undone.error END
  FROM undone
  WHERE queue.seq = ANY (ARRAY(SELECT seq FROM undone)) AND queue.seq = undone.seq AND undone.crash IS NOT NULL
), freed AS (
  DELETE FROM {home}lacre_inbox_lanes WHERE {inbox_our_lanes}
)
SELECT concat_ws(chr(31), seq, fate) AS line FROM results WHERE fate <> 'recorded';

-- name: inbox_clear
-- Drops the bodies of `settled`. Clearing the size first keeps a retry from queueing an event that has no body.
emptied AS (
  UPDATE {home}lacre_inbox_queue SET size = NULL
  WHERE seq = ANY (ARRAY(SELECT seq FROM settled WHERE status = 'unhandled')) AND status = 'unhandled'
  RETURNING seq
), cleared AS (
  UPDATE {home}lacre_inbox SET body = NULL
  WHERE ctid = ANY (ARRAY(SELECT location FROM settled WHERE status = 'done' OR seq IN (TABLE emptied)))
  RETURNING seq
)

-- name: inbox_status
coalesce((SELECT status FROM {home}lacre_inbox_queue queue WHERE queue.seq = event.seq), 'done')

-- name: inbox_sweep
WITH input AS MATERIALIZED (
  SELECT * FROM json_to_record({inbox_document}) AS input(namespace text, reach integer, retention bigint)
), settled AS MATERIALIZED (
  SELECT ctid AS location, seq, {inbox_status} AS status FROM {home}lacre_inbox event
  WHERE body IS NOT NULL AND received_at < now() - (SELECT retention FROM input) * interval '1 millisecond'
    AND CASE WHEN {inbox_is_served} THEN {inbox_status} IN ('done', 'unhandled') END
  ORDER BY received_at LIMIT 500 FOR UPDATE SKIP LOCKED
), {inbox_clear}, forgotten AS (
  DELETE FROM {home}lacre_claims WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM {home}lacre_claims WHERE done AND expires_at <= now() ORDER BY expires_at LIMIT 500 FOR UPDATE SKIP LOCKED
  ))
  RETURNING 1
)
SELECT 'swept' AS line FROM cleared UNION ALL SELECT 'swept' FROM forgotten;

-- name: inbox_passed_over
WITH input AS MATERIALIZED (
  SELECT * FROM json_to_record({inbox_document}) AS input(namespace text, reach integer, within bigint)
)
SELECT DISTINCT concat_ws(chr(31), namespace, (
  SELECT type FROM {home}lacre_inbox event WHERE event.namespace = queue.namespace AND event.id = queue.id
)) AS line
FROM {home}lacre_inbox_queue queue
WHERE passed_over_at > now() - (SELECT within FROM input) * interval '1 millisecond'
  AND size IS NOT NULL AND {inbox_is_served};

-- name: inbox_filter
input AS MATERIALIZED (
  SELECT * FROM json_to_record({inbox_document}) AS input(
    namespace text, id text, object text, status text, type text, reach integer, cursor text, within bigint, "limit" bigint
  )
)

-- name: inbox_are_few
-- Always true, though the planner expects it of one row in 200. Expecting many, it would spend a second in JIT.
sign(seq) = 1

-- name: inbox_of_object
-- A lane is the object's id, a tab, and its scope.
event.namespace = (SELECT namespace FROM input) AND event.rank IS NOT NULL AND {inbox_are_few}
  AND event.lane >= (SELECT object || chr(9) FROM input) AND event.lane < (SELECT object || chr(10) FROM input)

-- name: inbox_has_type
left(translate(lower(event.type COLLATE "C"), '_', '.'), (SELECT reach FROM input)) = (SELECT input.type FROM input)
  AND substr(event.type, (SELECT reach FROM input), 1) <> '_'

-- name: inbox_matches
-- One branch of `found` runs: the one with the narrowest index.
bound AS MATERIALIZED (
  SELECT coalesce((
    SELECT seq FROM {home}lacre_inbox event WHERE event.namespace = input.namespace AND event.id = input.cursor
  ), CASE WHEN cursor IS NULL THEN 9223372036854775807 END) AS seq, CASE
    WHEN id IS NOT NULL THEN 'id' WHEN object IS NOT NULL THEN 'object' WHEN within IS NOT NULL THEN 'passed_over'
    WHEN status <> 'done' THEN 'queue' ELSE 'all'
  END AS branch FROM input
), found AS (
  SELECT seq, id FROM {home}lacre_inbox
  WHERE (SELECT branch FROM bound) = 'id' AND namespace = (SELECT namespace FROM input) AND id = (SELECT id FROM input)
  UNION ALL (
    SELECT seq, id FROM {home}lacre_inbox event WHERE (SELECT branch FROM bound) = 'object' AND {inbox_of_object}
    ORDER BY seq + 0 DESC
  ) UNION ALL (
    SELECT seq, id FROM {home}lacre_inbox_queue
    WHERE (SELECT branch FROM bound) = 'passed_over' AND namespace = (SELECT namespace FROM input)
      AND passed_over_at > now() - (SELECT within FROM input) * interval '1 millisecond' AND {inbox_are_few}
  ) UNION ALL (
    SELECT seq, id FROM {home}lacre_inbox_queue
    WHERE (SELECT branch FROM bound) = 'queue' AND namespace = (SELECT namespace FROM input)
      AND seq < (SELECT seq FROM bound) AND strpos((SELECT status FROM input), status) > 0 AND {inbox_are_few}
    ORDER BY seq DESC
  ) UNION ALL (
    SELECT seq, id FROM {home}lacre_inbox event
    WHERE (SELECT branch FROM bound) = 'all' AND namespace = (SELECT namespace FROM input) AND seq < (SELECT seq FROM bound)
      AND CASE WHEN {inbox_has_type} THEN (SELECT status FROM input) IS NULL OR {inbox_status} = 'done' END
    ORDER BY seq DESC LIMIT 1000
  )
), matches AS (
  SELECT event.* FROM found, LATERAL (
    SELECT event.*, {inbox_status} AS status FROM {home}lacre_inbox event, input
    WHERE event.namespace = input.namespace AND event.id = found.id AND (
      event.seq < (SELECT seq FROM bound) AND starts_with(event.lane, coalesce(input.object || chr(9), ''))
      AND {inbox_has_type}
    ) IS TRUE OFFSET 0
  ) event
  WHERE coalesce(strpos((SELECT status FROM input), status) > 0, true) LIMIT (SELECT "limit" FROM input)
)

-- name: inbox_list
WITH {inbox_filter}, {inbox_matches}
SELECT concat_ws(
  chr(31), matches.id, type, matches.lane, matches.status, coalesce(queue.attempts, matches.attempts),
  floor(extract(epoch FROM received_at) * 1000), coalesce(CAST(floor(extract(epoch FROM due_at) * 1000) AS text), 'null'),
  coalesce(error, ''), coalesce('=' || body, '')
) AS line
FROM (SELECT * FROM matches LIMIT 1000) matches LEFT JOIN LATERAL (
  SELECT attempts, due_at, error FROM {home}lacre_inbox_queue queue WHERE queue.seq = matches.seq OFFSET 0
) queue ON true
ORDER BY matches.seq DESC;

-- name: inbox_retry
WITH {inbox_filter}, {inbox_matches}
UPDATE {home}lacre_inbox_queue SET status = 'pending', due_at = now(), passed_over_at = NULL,
  spent = CASE WHEN status = 'pending' THEN spent ELSE 0 END
WHERE seq = ANY (ARRAY(SELECT seq FROM matches)) AND (size IS NOT NULL AND (due_at IS NULL OR due_at > now())) IS TRUE
  AND (SELECT pg_notify('lacre_inbox', '') FROM matches LIMIT 1) IS NOT NULL
RETURNING 'queued' AS line;

-- name: inbox_erase
WITH {inbox_filter}, settled AS MATERIALIZED (
  SELECT ctid AS location, seq, {inbox_status} AS status FROM {home}lacre_inbox event
  WHERE {inbox_of_object} AND (body IS NOT NULL) IS TRUE
), {inbox_clear}
SELECT CASE WHEN seq IN (TABLE cleared) THEN 'erased' ELSE 'skipped' END AS line FROM settled;

-- name: inbox_latest
WITH {inbox_filter}
SELECT concat_ws(
  chr(31), lane, seq, rank,
  coalesce((SELECT direct_until FROM {home}lacre_inbox_namespaces known WHERE known.namespace = event.namespace), 0),
  id, coalesce(body, '')
) AS line
FROM (
  SELECT * FROM {home}lacre_inbox event WHERE {inbox_of_object} ORDER BY rank DESC LIMIT (SELECT "limit" FROM input)
) event;

-- name: inbox_forget
WITH {inbox_filter}
DELETE FROM {home}lacre_inbox event
WHERE namespace = (SELECT namespace FROM input) AND id = (SELECT id FROM input) AND {inbox_status} = 'done'
RETURNING 'forgotten' AS line;

-- name: inbox_watch
WITH input AS MATERIALIZED (
  SELECT * FROM json_to_record({inbox_document}) AS input(namespace text, direct bigint, stall bigint, quiet bigint)
), stalled AS MATERIALIZED (
  SELECT FROM {home}lacre_inbox_queue queue
  WHERE due_at <= now() - (SELECT stall FROM input) * interval '1 millisecond'
    AND CASE WHEN namespace = (SELECT namespace FROM input) THEN {inbox_lane_is_held} IS NOT TRUE END
  ORDER BY due_at, seq LIMIT 1
)
UPDATE {home}lacre_inbox_namespaces known SET
  direct_until = greatest(direct_until, floor(extract(epoch FROM now()) * 1000) + direct),
  stall_reported_at = CASE
    WHEN stall_reported_at > now() - quiet * interval '1 millisecond' OR NOT EXISTS (TABLE stalled) THEN stall_reported_at
    ELSE now() END
FROM input WHERE known.namespace = input.namespace AND (direct IS NOT NULL OR EXISTS (TABLE stalled))
RETURNING concat_ws(chr(31), coalesce(direct, 0), CASE WHEN stall_reported_at = now() THEN 'stalled' ELSE 'quiet' END) AS line;
