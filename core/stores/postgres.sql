-- Claims in PostgreSQL, by the database's clock, with no session state.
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
CREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;

-- name: close_tables
-- Supabase grants its browser roles every new table and view in `public`.
FOR command IN
  SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', CAST(class.oid AS regclass), coalesce(rolname, 'PUBLIC'))
  FROM pg_class class, aclexplode(relacl) privilege LEFT JOIN pg_roles ON pg_roles.oid = privilege.grantee
  WHERE (relname = 'lacre_claims' OR starts_with(relname, 'lacre_inbox')) AND pg_has_role(relowner, 'USAGE')
    AND privilege.grantee <> relowner AND (rolname IS NULL OR rolname IN ('anon', 'authenticated'))
LOOP EXECUTE command; END LOOP;

-- name: lockout
DO $$ DECLARE command text; BEGIN
{close_tables}
END $$;

-- name: schema
{table}
{lockout}

-- name: home_of_name
-- The table's home is a schema of its own, which migration tools leave alone. Each schema of the app's
-- has one, so that stores which search_path keeps apart stay apart.
CASE WHEN name = 'public' THEN 'lacre_data' WHEN name ~ '^[a-z0-9_]+$' AND length(name) <= 52 THEN 'lacre_data_' || name
  ELSE 'lacre_data_' || md5(name) END

-- name: place
SELECT path.name, own.home, here.relkind AS kind_here, moved.oid AS moved, moved.relnamespace AS home_oid
FROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, rank)
CROSS JOIN LATERAL (SELECT {home_of_name}) AS own(home)
LEFT JOIN pg_class here
  ON here.relname = 'lacre_claims' AND here.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = path.name)
LEFT JOIN pg_class moved
  ON moved.relname = 'lacre_claims' AND moved.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = own.home)
ORDER BY here.oid IS NULL AND moved.oid IS NULL, rank LIMIT 1

-- name: locate
-- The prefix of lacre's tables. With no row, run `setup` if allowed, and ask again; the prefix is then
-- empty, for a table that stands among the app's.
SELECT home || '.' AS state, CAST(:token AS text) AS token FROM ({place}) AS place
WHERE kind_here IS DISTINCT FROM 'r' AND has_schema_privilege(home_oid, 'USAGE') AND has_table_privilege(moved, 'INSERT');

-- name: setup
-- Makes the table or finds it among the app's, and moves it home. The view that it leaves serves
-- releases that know no home: they would make an empty table, and run every event again.
DO $$ DECLARE place record; command text; BEGIN
PERFORM pg_advisory_xact_lock(hashtext('lacre_claims')), set_config('lock_timeout', '1s', true);
SELECT * INTO place FROM ({place}) AS found;
IF place.kind_here IS NULL AND place.moved IS NULL THEN
{table}
place.kind_here := 'r';
END IF;
IF place.kind_here = 'r' THEN BEGIN
  LOCK TABLE lacre_claims;
  IF place.moved IS NULL THEN
    EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I', place.home);
    EXECUTE format('ALTER TABLE lacre_claims SET SCHEMA %I', place.home);
  ELSE
    EXECUTE format('INSERT INTO %I.lacre_claims AS claim SELECT * FROM lacre_claims ON CONFLICT (namespace, id) DO UPDATE '
      'SET token = excluded.token, done = excluded.done, expires_at = excluded.expires_at WHERE NOT claim.done', place.home);
    DROP TABLE lacre_claims;
  END IF;
  EXECUTE format('CREATE VIEW %I.lacre_claims AS SELECT * FROM %I.lacre_claims', place.name, place.home);
  -- An inbox moves with its ids, and other roles of the app's keep what they had.
  FOR command IN
    SELECT format('ALTER TABLE %s SET SCHEMA %I', CAST(oid AS regclass), place.home) FROM pg_class
    WHERE starts_with(relname, 'lacre_inbox') AND relkind = 'r' AND relnamespace = CAST(quote_ident(place.name) AS regnamespace)
    UNION ALL
    SELECT format('GRANT USAGE ON SCHEMA %1$I TO %2$I; GRANT %3$s ON %4$I.lacre_claims TO %2$I',
      place.home, rolname, privilege_type, place.name)
    FROM pg_class class, aclexplode(relacl) privilege JOIN pg_roles ON pg_roles.oid = privilege.grantee
    WHERE class.oid = CAST(format('%I.lacre_claims', place.home) AS regclass) AND rolname NOT IN ('anon', 'authenticated')
  LOOP EXECUTE command; END LOOP;
-- The table works where it is, and the next process to start tries again.
EXCEPTION WHEN insufficient_privilege OR lock_not_available OR dependent_objects_still_exist OR duplicate_table THEN NULL;
END; END IF;
{close_tables}
END $$;

-- name: is_not_in_transaction
-- A pool may lend a connection whose transaction was left open, where an id that never commits reads
-- as done. There the cast fails, and its text is the error.
CAST('commit or roll back before releasing a connection. This one is still in transaction '
  || CAST(pg_current_xact_id_if_assigned() AS text) AS integer) IS NULL

-- name: is_at_home
-- A store finds its home once. On a pool that switches search_path, one tenant's ids would swallow another's events.
CASE WHEN CASE '{home}' WHEN '' THEN true WHEN 'lacre_data.' THEN 'public' = ANY (current_schemas(false))
  ELSE '{home}' IN (SELECT {home_of_name} || '.' FROM unnest(current_schemas(false)) AS name) END THEN true
ELSE CAST(concat('search_path has changed since the store found {home}lacre_claims. Give each search_path its own pool.') AS boolean) END

-- name: has_lock
-- Held by the transaction that records the id, whose row no other can see yet. A copy is refused, and does not wait.
pg_try_advisory_xact_lock(hashtextextended(:id, hashtext(:namespace)))

-- name: expiry
-- The cast gives the operator its exact types: choosing among its other forms is slow.
clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond'

-- name: claim
-- Reading first means that a duplicate writes nothing, and does not wait for a handler's transaction.
WITH seen AS (
  SELECT done, token FROM {home}lacre_claims
  WHERE namespace = :namespace AND id = :id AND (expires_at IS NULL OR expires_at > clock_timestamp())
    AND {is_not_in_transaction} AND {is_at_home}
), taken AS (
  INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)
  SELECT :namespace, :id, :token, false, {expiry}
  WHERE NOT EXISTS (SELECT FROM seen) AND {has_lock}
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
UPDATE {home}lacre_claims SET expires_at = {expiry}
WHERE (namespace, id) IN (
  SELECT namespace, id FROM {home}lacre_claims
  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED
);

-- name: complete
INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)
VALUES (:namespace, :id, :token, true, {expiry})
ON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at
WHERE claim.token = excluded.token
RETURNING 'done' AS state, token;

-- name: enlist
-- For the handler's own transaction. The savepoint fails outside one, where the id would commit alone.
-- A lost lease breaks the constraint, which aborts the transaction even if the handler ignores the error.
SAVEPOINT lacre_enlist;
RELEASE SAVEPOINT lacre_enlist;
INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)
VALUES (
  :namespace, :id,
  coalesce((SELECT token FROM {home}lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token FOR UPDATE), ''),
  true, {expiry}
)
ON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at;

-- name: undo_enlist
-- A host may prepare all of `enlist` but its savepoint. If they were dropped, it runs this and tries again.
ROLLBACK TO SAVEPOINT lacre_enlist;
RELEASE SAVEPOINT lacre_enlist;

-- name: guard
-- A commit runs each held cursor, and this one fails. So only lacre, which closes it first, can commit.
DECLARE lacre_guard CURSOR WITH HOLD FOR
SELECT CAST(concat('lacre commits this transaction when the handler returns. A handler must not.') AS integer);

-- name: sets_timeouts
-- They end the transaction of a process that was frozen. The app's own statement_timeout stands, if it has one.
set_config('idle_in_transaction_session_timeout', CAST(:lease AS text), true) IS NOT NULL
  AND (current_setting('statement_timeout') <> '0' OR set_config('statement_timeout', CAST(:lease AS text), true) IS NOT NULL)

-- name: take_new
-- The usual case of `take`, in half the time. With no row, run `take`.
INSERT INTO {home}lacre_claims (namespace, id, token, done, expires_at)
SELECT :namespace, :id, :token, true, {expiry}
WHERE {is_not_in_transaction} AND {is_at_home} AND {has_lock} AND {sets_timeouts}
ON CONFLICT DO NOTHING RETURNING 'acquired' AS state, token;

-- name: take
-- First in a transaction of lacre's, with `guard`. A lease with our own token is the inbox's.
WITH seen AS (
  SELECT done FROM {home}lacre_claims
  WHERE namespace = :namespace AND id = :id AND (expires_at IS NULL OR expires_at > clock_timestamp())
    AND (done OR token <> :token) AND {is_not_in_transaction} AND {is_at_home}
), taken AS (
  INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)
  SELECT :namespace, :id, :token, true, {expiry}
  WHERE NOT EXISTS (SELECT FROM seen) AND {has_lock} AND {sets_timeouts}
  ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = true, expires_at = excluded.expires_at
  WHERE claim.expires_at <= clock_timestamp() OR (claim.token = excluded.token AND NOT claim.done)
  RETURNING 1
)
SELECT CASE WHEN (SELECT done FROM seen) THEN 'done' WHEN EXISTS (SELECT FROM taken) THEN 'acquired' ELSE 'in_progress' END
  AS state, CAST(:token AS text) AS token;

-- name: record
-- Last before the commit. It fails if the handler ended the transaction, or swallowed an error in it,
-- where COMMIT would roll back and say nothing.
CLOSE lacre_guard;

-- name: confirm
-- On the connection that the handler left uncommitted, its own write must not count.
SELECT 'done' AS state, token FROM {home}lacre_claims
WHERE namespace = :namespace AND id = :id AND token = :token AND done AND pg_current_xact_id_if_assigned() IS NULL;

-- name: release
DELETE FROM {home}lacre_claims WHERE (namespace, id) IN (
  SELECT namespace, id FROM {home}lacre_claims
  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED
);

-- name: forget
DELETE FROM {home}lacre_claims WHERE namespace = :namespace AND id = :id AND done;

-- name: sweep
DELETE FROM {home}lacre_claims WHERE (namespace, id) IN (
  SELECT namespace, id FROM {home}lacre_claims WHERE done AND expires_at <= now() LIMIT 5000 FOR UPDATE SKIP LOCKED
);
