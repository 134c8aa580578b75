-- Limits and versions for each organization, endpoint health, sealed secrets, scopes, and deletion.

-- A rebuild would break what an app has built on the table.
CREATE TEMP TABLE lacre_dependents (name TEXT CONSTRAINT
  "the upgrade rebuilds lacre_events, so first drop your own views, triggers and indexes on it"
  CHECK (name IS NULL));
INSERT INTO lacre_dependents SELECT name FROM sqlite_schema
WHERE name NOT GLOB 'lacre_*' AND type <> 'table' AND sql LIKE '%lacre_events%';
DROP TABLE lacre_dependents;

-- Earlier formats left payloads and secrets in free pages. Taking those pages and dropping them zeroes them.
CREATE TABLE lacre_filler AS
  WITH RECURSIVE pages (remaining) AS (
    SELECT freelist_count FROM pragma_freelist_count UNION ALL SELECT remaining - 1 FROM pages WHERE remaining > 0
  ) SELECT zeroblob(page_size - 100) FROM pages, pragma_page_size;
DROP TABLE lacre_filler;

DROP VIEW lacre_listed_events;
DROP VIEW lacre_keyed_events;
DROP VIEW lacre_segments;
DROP VIEW lacre_unindexed_events;
DROP VIEW lacre_listed_attempts;
DROP VIEW lacre_unindexed_attempts;
DROP TABLE lacre_event_index;
DROP TABLE lacre_attempt_index;
DROP TABLE lacre_state;

-- The last number given to a row of each table, which is never given again, and the last that is listed.
CREATE TABLE lacre_numbers (name TEXT PRIMARY KEY, last BIGINT NOT NULL, listed BIGINT NOT NULL) WITHOUT ROWID;
INSERT INTO lacre_numbers SELECT name, coalesce(last, 0), coalesce(last, 0) FROM (
  SELECT 'events' AS name, max(seq) AS last FROM lacre_events
  UNION ALL SELECT 'attempts', max(seq) FROM lacre_attempts
  UNION ALL SELECT 'endpoints', max(seq) FROM lacre_endpoints
);

-- Apart from the events, so that archiving frees whole pages.
CREATE TABLE lacre_payloads (event INTEGER PRIMARY KEY, payload BLOB NOT NULL);
INSERT INTO lacre_payloads SELECT seq, payload FROM lacre_events WHERE payload IS NOT NULL;

-- An index that is not in the order of arrival costs a commit one page for each row. So those that
-- only lists need hold just the rows with `is_listed`, which is set in bulk.
CREATE TABLE lacre_events_3 (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  organization TEXT NOT NULL,
  livemode BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  type TEXT NOT NULL,
  object_type TEXT,
  object_id TEXT,
  request_id TEXT,
  is_listed BIGINT NOT NULL DEFAULT 0
);
INSERT INTO lacre_events_3
  SELECT seq, id, organization, livemode, created_at, type, object_type, object_id, request_id, 1 FROM lacre_events;
DROP TABLE lacre_events;
ALTER TABLE lacre_events_3 RENAME TO lacre_events;
CREATE UNIQUE INDEX lacre_events_by_id ON lacre_events (id);
CREATE INDEX lacre_events_by_time ON lacre_events (livemode + 0, created_at) WHERE is_listed = 1;
CREATE INDEX lacre_events_by_kind
  ON lacre_events (livemode + 0, type || ' ' || coalesce(object_type, ''), created_at) WHERE is_listed = 1;
CREATE INDEX lacre_events_by_organization ON lacre_events (organization, livemode, created_at) WHERE is_listed = 1;
CREATE INDEX lacre_events_by_organization_and_kind
  ON lacre_events (organization, livemode, type || ' ' || coalesce(object_type, ''), created_at) WHERE is_listed = 1;
-- Objects' ids are random, so they are indexed in segments of 65,536 events: writing then costs the same on any ledger.
CREATE INDEX lacre_events_by_object ON lacre_events (seq >> 16, object_id, created_at) WHERE is_listed = 1;

ALTER TABLE lacre_attempts ADD COLUMN is_listed BIGINT NOT NULL DEFAULT 1;
CREATE INDEX lacre_attempts_by_mode ON lacre_attempts (livemode + 0) WHERE is_listed = 1;
CREATE INDEX lacre_attempts_by_owner ON lacre_attempts (owner, livemode) WHERE is_listed = 1;
CREATE INDEX lacre_attempts_by_endpoint ON lacre_attempts (endpoint) WHERE is_listed = 1;

ALTER TABLE lacre_endpoints ADD COLUMN overlap_until BIGINT;
UPDATE lacre_endpoints SET overlap_until = json_extract(secrets, '$[1][1]');

CREATE TEMP TABLE lacre_answers AS SELECT name, fingerprint, expires_at,
  CASE WHEN response IS NOT NULL THEN coalesce(json_extract(response, '$.id'), '') END AS subject,
  CAST(json_extract(response, '$.deliveries') AS TEXT) AS detail
FROM lacre_idempotency;
