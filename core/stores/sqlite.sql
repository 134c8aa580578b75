-- Claims in SQLite and D1. Times are milliseconds since 1970, by the database's clock.

-- name: table
-- expires_at ends the lease of a running claim, or the retention of a done one. Null is for good.
CREATE TABLE IF NOT EXISTS lacre_claims (
  namespace TEXT NOT NULL,
  id TEXT NOT NULL,
  token TEXT NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),
  done INTEGER NOT NULL,
  expires_at INTEGER,
  PRIMARY KEY (namespace, id)
) WITHOUT ROWID;

-- name: index
CREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;

-- name: schema
{table}
{index}

-- name: setup
{schema}

-- name: claim
-- The update always runs, since RETURNING says nothing of a row that was left alone.
INSERT INTO lacre_claims (namespace, id, token, done, expires_at)
VALUES (:namespace, :id, :token, 0, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis)
ON CONFLICT (namespace, id) DO UPDATE SET
  token = iif(expires_at <= excluded.expires_at - :millis, excluded.token, token),
  done = iif(expires_at <= excluded.expires_at - :millis, 0, done),
  expires_at = iif(expires_at <= excluded.expires_at - :millis, excluded.expires_at, expires_at)
RETURNING CASE WHEN done THEN 'done' WHEN token = :token THEN 'acquired' ELSE 'in_progress' END AS state;

-- name: renew
UPDATE lacre_claims SET expires_at = CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis
WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done;

-- name: complete
INSERT INTO lacre_claims (namespace, id, token, done, expires_at)
VALUES (:namespace, :id, :token, 1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis)
ON CONFLICT (namespace, id) DO UPDATE SET done = 1, expires_at = excluded.expires_at WHERE token = excluded.token
RETURNING 'done' AS state;

-- name: enlist
-- For the handler's own transaction. A lost lease breaks the constraint, which fails a D1 batch.
INSERT INTO lacre_claims (namespace, id, token, done, expires_at)
VALUES (
  :namespace, :id,
  coalesce((SELECT token FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token), ''),
  1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis
)
ON CONFLICT (namespace, id) DO UPDATE SET done = 1, expires_at = excluded.expires_at;

-- name: take
-- First in a transaction of lacre's, which holds the write lock. It leaves a lease that has run out,
-- so that a handler which commits by itself records nothing.
INSERT INTO lacre_claims (namespace, id, token, done, expires_at) VALUES (:namespace, :id, :token, 0, 0)
ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = 0, expires_at = 0
WHERE expires_at <= CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) OR (token = excluded.token AND NOT done)
RETURNING 'acquired' AS state;

-- name: look
-- After a `take` that gave no row.
SELECT iif(done, 'done', 'in_progress') AS state FROM lacre_claims WHERE namespace = :namespace AND id = :id;

-- name: record
-- Last before the commit. It gives no row if the handler rolled `take` back.
UPDATE lacre_claims SET done = 1, expires_at = CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis
WHERE namespace = :namespace AND id = :id AND token = :token AND expires_at = 0
RETURNING 'done' AS state;

-- name: confirm
SELECT 'done' AS state FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token AND done;

-- name: done_among
-- For D1, which counts queries. ?1 is the namespace; ?2 and the answer are JSON lists of ids.
SELECT json_group_array(id) AS state FROM lacre_claims
WHERE namespace = ?1 AND done AND id IN (SELECT value FROM json_each(?2));

-- name: release
DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done;

-- name: forget
DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND done;

-- name: sweep
DELETE FROM lacre_claims WHERE (namespace, id) IN (
  SELECT namespace, id FROM lacre_claims
  WHERE done AND expires_at <= CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) LIMIT 5000
);
