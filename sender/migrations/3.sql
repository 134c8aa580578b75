-- The part of format 3 that is the same on both databases. It runs after their own.

-- `version` is a new random number after each change to an organization's endpoints or connections,
-- so that every process can cache them. Such a change first locks this row.
CREATE TABLE lacre_organizations (
  organization TEXT NOT NULL,
  livemode BIGINT NOT NULL,
  version BIGINT NOT NULL,
  PRIMARY KEY (organization, livemode)
){keyed};
INSERT INTO lacre_organizations
  SELECT organization, livemode, 1 FROM lacre_endpoints UNION SELECT organization, livemode, 1 FROM lacre_connections;
CREATE INDEX lacre_connections_by_platform ON lacre_connections (platform, livemode);

-- `secrets` is JSON with the signing secrets and the headers' values, or that JSON sealed by the key `sealed_by`.
CREATE TABLE lacre_secrets (endpoint BIGINT PRIMARY KEY, sealed_by TEXT, secrets TEXT NOT NULL){keyed};
INSERT INTO lacre_secrets
  SELECT seq, NULL, '{"signing":' || secrets || ',"headers":[]}' FROM lacre_endpoints WHERE status <> 'removed';

-- `pauses` counts the times that an endpoint stopped being active. An open delivery with a lower
-- count is void, so a pause takes effect before the deliveries are swept.
-- `recover_since` is set when it is disabled, and used when it is made active again.
ALTER TABLE lacre_endpoints ADD COLUMN description TEXT;
ALTER TABLE lacre_endpoints ADD COLUMN header_names TEXT NOT NULL DEFAULT '[]';
ALTER TABLE lacre_endpoints ADD COLUMN pauses BIGINT NOT NULL DEFAULT 0;
ALTER TABLE lacre_endpoints ADD COLUMN recover_since BIGINT;
ALTER TABLE lacre_endpoints DROP COLUMN secrets;
ALTER TABLE lacre_deliveries ADD COLUMN pauses BIGINT NOT NULL DEFAULT 0;

DROP INDEX lacre_deliveries_missed;
CREATE INDEX lacre_deliveries_missed_by_owner ON lacre_deliveries (owner, livemode, status, created_at, event)
  WHERE status = 'failed' OR status = 'discarded';
CREATE INDEX lacre_deliveries_missed_by_time ON lacre_deliveries ((livemode + 0), status, created_at, event)
  WHERE status = 'failed' OR status = 'discarded';
CREATE INDEX lacre_deliveries_missed_by_endpoint ON lacre_deliveries (endpoint, created_at, event)
  WHERE status = 'failed' OR status = 'discarded';

ALTER TABLE lacre_attempts ADD COLUMN url TEXT;

-- The fields of the core's `Health`. `review_at` is when it next calls for a notice, or for disabling.
CREATE TABLE lacre_health (
  endpoint BIGINT PRIMARY KEY,
  last_success_at BIGINT,
  last_failure_at BIGINT,
  failing_since BIGINT,
  counted_since BIGINT,
  gone_since BIGINT,
  first_refused BIGINT,
  has_refused_another BIGINT NOT NULL DEFAULT 0,
  oldest_refused_at BIGINT,
  is_announced BIGINT NOT NULL DEFAULT 0,
  review_at BIGINT
){keyed};
CREATE INDEX lacre_health_reviews ON lacre_health (review_at) WHERE review_at IS NOT NULL;
INSERT INTO lacre_health (endpoint) SELECT seq FROM lacre_endpoints;

-- A walk over an endpoint's deliveries, to `discard` or to `recover` them, and how far it has come.
-- A recovery ends at deliveries that are newer than both `last_event` and `asked_at`.
CREATE TABLE lacre_sweeps (
  endpoint BIGINT NOT NULL,
  kind TEXT NOT NULL,
  after_time BIGINT NOT NULL,
  after_event BIGINT NOT NULL,
  last_event BIGINT NOT NULL,
  asked_at BIGINT NOT NULL,
  PRIMARY KEY (endpoint, kind)
){keyed};

-- An organization whose rows, up to these numbers, are hidden and being deleted.
CREATE TABLE lacre_erasures (
  organization TEXT NOT NULL,
  livemode BIGINT NOT NULL,
  erased_at BIGINT NOT NULL,
  last_event BIGINT NOT NULL,
  last_attempt BIGINT NOT NULL,
  last_endpoint BIGINT NOT NULL,
  PRIMARY KEY (organization, livemode)
){keyed};

ALTER TABLE lacre_keys ADD COLUMN label TEXT;
ALTER TABLE lacre_keys ADD COLUMN scope TEXT NOT NULL DEFAULT 'full';
ALTER TABLE lacre_keys ADD COLUMN expires_at BIGINT;
CREATE INDEX lacre_keys_by_organization ON lacre_keys (organization, livemode, created_at, id);

-- A portal's session has an organization and a scope of its own. It starts as a link, which is traded for it once.
ALTER TABLE lacre_sessions ADD COLUMN organization TEXT;
ALTER TABLE lacre_sessions ADD COLUMN scope TEXT;
ALTER TABLE lacre_sessions ADD COLUMN is_link BIGINT NOT NULL DEFAULT 0;
CREATE INDEX lacre_sessions_by_expiry ON lacre_sessions (expires_at);

-- An answer is kept as the id of its `subject`, which is null while the request runs, and a `detail`
-- such as a count. `owner` is the id of the API key that asked.
DROP TABLE lacre_idempotency;
CREATE TABLE lacre_idempotency (
  name TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  expires_at BIGINT NOT NULL,
  subject TEXT,
  detail TEXT,
  owner TEXT,
  organization TEXT,
  livemode BIGINT
){keyed};
INSERT INTO lacre_idempotency (name, fingerprint, expires_at, subject, detail) SELECT * FROM lacre_answers;
DROP TABLE lacre_answers;
CREATE INDEX lacre_idempotency_by_expiry ON lacre_idempotency (expires_at);
CREATE INDEX lacre_idempotency_by_organization ON lacre_idempotency (organization, livemode, expires_at);
