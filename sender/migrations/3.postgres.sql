-- Limits and versions for each organization, endpoint health, sealed secrets, scopes, and deletion.

DROP TABLE lacre_state;

-- SQLite has a table of this name.
CREATE VIEW lacre_payloads AS SELECT seq AS event, payload FROM lacre_events WHERE payload IS NOT NULL;

-- An index on `x + 0` serves only a query that spells it so. The planner therefore cannot answer one
-- organization's list by walking everybody's rows.
DROP INDEX lacre_events_by_time, lacre_events_unarchived, lacre_events_by_type, lacre_events_by_object_type;
CREATE INDEX lacre_events_by_time ON lacre_events ((livemode + 0), created_at, seq);
CREATE INDEX lacre_events_unarchived ON lacre_events (seq) WHERE payload IS NOT NULL;
CREATE INDEX lacre_events_by_kind
  ON lacre_events ((livemode + 0), (type || ' ' || coalesce(object_type, '')), created_at, seq);
CREATE INDEX lacre_events_by_organization_and_kind
  ON lacre_events (organization, livemode, (type || ' ' || coalesce(object_type, '')), created_at, seq);

DROP INDEX lacre_attempts_by_owner, lacre_attempts_by_endpoint;
CREATE INDEX lacre_attempts_by_mode ON lacre_attempts ((livemode + 0), (seq + 0));
CREATE INDEX lacre_attempts_by_owner ON lacre_attempts (owner, livemode, (seq + 0));
CREATE INDEX lacre_attempts_by_endpoint ON lacre_attempts (endpoint, (seq + 0));

DROP INDEX lacre_deliveries_open;
CREATE INDEX lacre_deliveries_open ON lacre_deliveries (endpoint, due_at, event) WHERE due_at IS NOT NULL;

ALTER TABLE lacre_endpoints ADD COLUMN overlap_until BIGINT;
UPDATE lacre_endpoints SET overlap_until = CAST(CAST(secrets AS json) -> 1 ->> 1 AS BIGINT);

-- Not read as JSON, which PostgreSQL refuses if it spells a NUL.
CREATE TEMP TABLE lacre_answers AS SELECT name, fingerprint, expires_at,
  CASE WHEN response IS NOT NULL THEN coalesce(substring(response FROM '"id":"([^"]+)"'), '') END AS subject,
  substring(response FROM '^\{"deliveries":(\d+)') AS detail
FROM lacre_idempotency;
