-- Claims in PostgreSQL, by the database's clock. Each is one statement, with no session state.
-- An answer repeats its token, so that a host can tell if a forked process's answer reached it.

-- name: table
-- expires_at ends the lease of a running claim, or the retention of a done one. Null is for good.
CREATE TABLE IF NOT EXISTS lacre_claims (
  namespace text NOT NULL,
  id text NOT NULL,
  token text NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),
  done boolean NOT NULL,
  expires_at timestamptz,
  PRIMARY KEY (namespace, id)
);

-- name: index
CREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;

-- name: guard
-- IF NOT EXISTS alone fails when processes race to create the table.
DO $$ BEGIN
PERFORM pg_advisory_xact_lock(hashtext('lacre_claims'));
IF to_regclass('lacre_claims') IS NULL THEN
:schema
END IF;
END $$;

-- name: claim
-- Reading first means that a duplicate writes nothing, and does not wait for a handler's transaction.
-- A pool may lend a connection whose transaction was left open, where an id that never commits reads
-- as done. There the cast fails, and its text is the error.
WITH seen AS (
  SELECT done, token FROM lacre_claims
  WHERE namespace = :namespace AND id = :id AND (expires_at IS NULL OR expires_at > clock_timestamp())
    AND CAST('commit or roll back before releasing a connection. This one is still in transaction '
      || pg_current_xact_id_if_assigned() AS integer) IS NULL
), taken AS (
  INSERT INTO lacre_claims AS claim (namespace, id, token, done, expires_at)
  SELECT :namespace, :id, :token, false, clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond'
  WHERE NOT EXISTS (SELECT FROM seen)
  ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = false, expires_at = excluded.expires_at
  WHERE claim.expires_at <= clock_timestamp()
  RETURNING 1
)
SELECT CASE
  WHEN (SELECT done FROM seen) THEN 'done'
  WHEN EXISTS (SELECT FROM taken) OR (SELECT token FROM seen) = :token THEN 'acquired'
  ELSE 'in_progress'
END AS state, CAST(:token AS text) AS token;

-- name: renew
-- A locked row is in the handler's own transaction, where nobody else can take it.
UPDATE lacre_claims SET expires_at = clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond'
WHERE (namespace, id) IN (
  SELECT namespace, id FROM lacre_claims
  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED
);

-- name: complete
INSERT INTO lacre_claims AS claim (namespace, id, token, done, expires_at)
VALUES (:namespace, :id, :token, true, clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond')
ON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at
WHERE claim.token = excluded.token
RETURNING 'done' AS state, token;

-- name: enlist
-- For the handler's own transaction. A lost lease breaks the constraint, which aborts the
-- transaction even if the handler ignores the error.
INSERT INTO lacre_claims AS claim (namespace, id, token, done, expires_at)
VALUES (
  :namespace, :id,
  coalesce((SELECT token FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token FOR UPDATE), ''),
  true, clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond'
)
ON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at;

-- name: confirm
-- On the connection that the handler left uncommitted, its own write must not count.
SELECT 'done' AS state, CAST(:token AS text) AS token FROM lacre_claims
WHERE namespace = :namespace AND id = :id AND done AND pg_current_xact_id_if_assigned() IS NULL;

-- name: release
DELETE FROM lacre_claims WHERE (namespace, id) IN (
  SELECT namespace, id FROM lacre_claims
  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED
);

-- name: forget
DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND done;

-- name: sweep
DELETE FROM lacre_claims WHERE (namespace, id) IN (
  SELECT namespace, id FROM lacre_claims WHERE done AND expires_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED
);
