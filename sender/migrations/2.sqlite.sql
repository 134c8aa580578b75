-- Each index that is not in the order of arrival costs a commit one synced page for each row. So
-- they move to side tables, which are filled in bulk, and views add the rows that are not there yet.

-- Only a rebuild drops the index of a UNIQUE column. It would break what an app has built on the table.
CREATE TEMP TABLE lacre_dependents (name TEXT CONSTRAINT
  "the upgrade rebuilds lacre_events, so first drop your own views, triggers and indexes on it, and foreign keys to its id"
  CHECK (name IS NULL));
INSERT INTO lacre_dependents SELECT name FROM sqlite_schema own
WHERE name NOT GLOB 'lacre_*' AND CASE type
  WHEN 'table' THEN EXISTS (SELECT 1 FROM pragma_foreign_key_list(own.name) WHERE "table" = 'lacre_events' AND "to" = 'id')
  ELSE sql LIKE '%lacre_events%'
END;
DROP TABLE lacre_dependents;

CREATE TABLE lacre_events_2 (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  organization TEXT NOT NULL,
  livemode BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  type TEXT NOT NULL,
  object_type TEXT,
  object_id TEXT,
  request_id TEXT,
  payload BLOB
);
INSERT INTO lacre_events_2 SELECT * FROM lacre_events;
DROP TABLE lacre_events;
ALTER TABLE lacre_events_2 RENAME TO lacre_events;

-- Random ids are indexed in segments of 65,536 events, so that writing costs the same on any ledger.
CREATE TABLE lacre_event_index (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  organization TEXT NOT NULL,
  livemode BIGINT NOT NULL,
  created_at BIGINT NOT NULL,
  type TEXT NOT NULL,
  object_type TEXT,
  object_id TEXT
);
CREATE VIEW lacre_unindexed_events AS
  SELECT seq, id, organization, livemode, created_at, type, object_type, object_id FROM lacre_events
  WHERE seq > (SELECT coalesce(max(seq), 0) FROM lacre_event_index);
INSERT INTO lacre_event_index SELECT * FROM lacre_unindexed_events;
CREATE INDEX lacre_events_by_time ON lacre_event_index (created_at);
CREATE INDEX lacre_events_by_organization ON lacre_event_index (organization, livemode, created_at);
CREATE INDEX lacre_events_by_type ON lacre_event_index (organization, livemode, type, created_at);
CREATE INDEX lacre_events_by_object_type ON lacre_event_index (organization, livemode, object_type, created_at);
CREATE INDEX lacre_events_by_id ON lacre_event_index (seq >> 16, id);
CREATE INDEX lacre_events_by_object ON lacre_event_index (seq >> 16, object_id, created_at);

CREATE VIEW lacre_listed_events AS SELECT * FROM lacre_event_index UNION ALL SELECT * FROM lacre_unindexed_events;

CREATE VIEW lacre_segments AS
  WITH RECURSIVE down (segment) AS (
    SELECT max(seq) >> 16 FROM lacre_event_index UNION ALL SELECT segment - 1 FROM down WHERE segment > 0
  ) SELECT segment FROM down;
CREATE VIEW lacre_keyed_events AS
  SELECT * FROM lacre_event_index WHERE seq >> 16 IN lacre_segments UNION ALL SELECT * FROM lacre_unindexed_events;

DROP INDEX lacre_attempts_by_owner;
DROP INDEX lacre_attempts_by_endpoint;
CREATE TABLE lacre_attempt_index (
  seq INTEGER PRIMARY KEY,
  endpoint BIGINT NOT NULL,
  owner TEXT NOT NULL,
  livemode BIGINT NOT NULL,
  attempted_at BIGINT NOT NULL,
  is_success BIGINT NOT NULL
);
CREATE VIEW lacre_unindexed_attempts AS
  SELECT seq, endpoint, owner, livemode, attempted_at, is_success FROM lacre_attempts
  WHERE seq > (SELECT coalesce(max(seq), 0) FROM lacre_attempt_index);
INSERT INTO lacre_attempt_index SELECT * FROM lacre_unindexed_attempts;
CREATE INDEX lacre_attempts_by_owner ON lacre_attempt_index (owner, livemode);
CREATE INDEX lacre_attempts_by_endpoint ON lacre_attempt_index (endpoint);

CREATE VIEW lacre_listed_attempts AS
  SELECT * FROM lacre_attempt_index UNION ALL SELECT * FROM lacre_unindexed_attempts;
