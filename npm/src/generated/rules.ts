// Generated from core/ by `make generate`. Do not edit.

export const HEADER_NAMES = [["webhook-id","svix-id"],["webhook-timestamp","svix-timestamp"],["webhook-signature","svix-signature"]] as const;

export const BODY_FAULTS = {
    "body_incomplete": "body_incomplete: the connection broke before the body ended.",
    "body_too_large": "body_too_large: the body is past the size limit, 10 MiB by default. If events this large are expected, raise the limit.",
} as const;

export const CHALLENGE_HEADER = "webhook-challenge";

export const D1_CATCH_UP_LIMITS = [7,6] as const;

export const OPERATIONS = ["claim","renew","complete","confirm","release","forget"] as const;

export const SIGNALS = ["acquired","in_progress","done","not_done","returned","enlisted","failed"] as const;

export const CHALLENGE_RESPONSE_HEADER = "webhook-challenge-response";

export const ERROR_CLASSES = {
    "api_failed": "Handling",
    "body_incomplete": "Handling",
    "body_not_raw": "Setup",
    "body_too_large": "Verification",
    "envelope_invalid": "Payload",
    "event_unexpected": "Payload",
    "handler_failed": "Handling",
    "header_invalid": "Verification",
    "header_missing": "Verification",
    "in_progress": "Handling",
    "lease_lost": "Handling",
    "method_not_allowed": "Verification",
    "option_invalid": "Setup",
    "options_unavailable": "Handling",
    "payload_not_json": "Payload",
    "secret_invalid": "Setup",
    "secret_legacy": "Setup",
    "secret_missing": "Setup",
    "signature_mismatch": "Verification",
    "store_unavailable": "Handling",
    "timestamp_too_new": "Verification",
    "timestamp_too_old": "Verification",
} as const;

export const FAULTS = {
    "body_incomplete": "body_incomplete: the connection broke before the body ended.",
    "body_too_large": "body_too_large: the body is past the size limit, 10 MiB by default. If events this large are expected, raise the limit.",
    "error_response": "handler_failed: the handler returned an error response, so the event is not done. To ask for a retry, throw.",
    "in_progress": "in_progress: the same event is being handled now. Try again later.",
    "lease_lost": "lease_lost: the lease ran out and another attempt took the event. Set a longer lease, or shorten the handler. If it happens every time, the transaction is on another database than the store's.",
    "no_transactions": "option_invalid: this store cannot join a transaction. Use a SQL store on the handler's own database.",
    "not_committed": "handler_failed: the handler put the claim in a transaction, and returned without committing it. The event is not done.",
    "other_database": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "outside_transaction": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "store_unavailable": "store_unavailable: the store failed, or did not answer in time.",
} as const;

export const REPLIES = {
    "api_failed": {"body":"{\"error\":{\"code\":\"api_failed\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "body_incomplete": {"body":"{\"error\":{\"code\":\"body_incomplete\"}}","headers":{"content-type":"application/json"},"reported":true,"status":400},
    "body_not_raw": {"body":"{\"error\":{\"code\":\"body_not_raw\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "body_too_large": {"body":"{\"error\":{\"code\":\"body_too_large\"}}","headers":{"content-type":"application/json"},"reported":false,"status":413},
    "challenge": {"body":"","headers":{},"reported":false,"status":204},
    "duplicate": {"body":"{\"received\":true}","headers":{"content-type":"application/json"},"reported":false,"status":200},
    "envelope_invalid": {"body":"{\"error\":{\"code\":\"envelope_invalid\"}}","headers":{"content-type":"application/json"},"reported":true,"status":400},
    "event_unexpected": {"body":"{\"error\":{\"code\":\"event_unexpected\"}}","headers":{"content-type":"application/json"},"reported":true,"status":400},
    "handled": {"body":"{\"received\":true}","headers":{"content-type":"application/json"},"reported":false,"status":200},
    "handler_failed": {"body":"{\"error\":{\"code\":\"handler_failed\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "header_invalid": {"body":"{\"error\":{\"code\":\"header_invalid\"}}","headers":{"content-type":"application/json"},"reported":false,"status":401},
    "header_missing": {"body":"{\"error\":{\"code\":\"header_missing\"}}","headers":{"content-type":"application/json"},"reported":false,"status":401},
    "in_progress": {"body":"{\"error\":{\"code\":\"in_progress\"}}","headers":{"content-type":"application/json"},"reported":false,"status":409},
    "lease_lost": {"body":"{\"error\":{\"code\":\"lease_lost\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "method_not_allowed": {"body":"{\"error\":{\"code\":\"method_not_allowed\"}}","headers":{"allow":"POST","content-type":"application/json"},"reported":false,"status":405},
    "option_invalid": {"body":"{\"error\":{\"code\":\"option_invalid\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "options_unavailable": {"body":"{\"error\":{\"code\":\"options_unavailable\"}}","headers":{"content-type":"application/json"},"reported":true,"status":503},
    "payload_not_json": {"body":"{\"error\":{\"code\":\"payload_not_json\"}}","headers":{"content-type":"application/json"},"reported":true,"status":400},
    "secret_invalid": {"body":"{\"error\":{\"code\":\"secret_invalid\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "secret_legacy": {"body":"{\"error\":{\"code\":\"secret_legacy\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "secret_missing": {"body":"{\"error\":{\"code\":\"secret_missing\"}}","headers":{"content-type":"application/json"},"reported":true,"status":500},
    "signature_mismatch": {"body":"{\"error\":{\"code\":\"signature_mismatch\"}}","headers":{"content-type":"application/json"},"reported":false,"status":401},
    "store_unavailable": {"body":"{\"error\":{\"code\":\"store_unavailable\"}}","headers":{"content-type":"application/json"},"reported":true,"status":503},
    "timestamp_too_new": {"body":"{\"error\":{\"code\":\"timestamp_too_new\"}}","headers":{"content-type":"application/json"},"reported":false,"status":401},
    "timestamp_too_old": {"body":"{\"error\":{\"code\":\"timestamp_too_old\"}}","headers":{"content-type":"application/json"},"reported":false,"status":401},
    "unhandled": {"body":"{\"received\":true}","headers":{"content-type":"application/json"},"reported":false,"status":200},
} as const;

export const FLOW = {
    "claim": {"acquired":["run",null],"done":["duplicate",null],"enlisted":["store_unavailable",null],"failed":["store_unavailable",null],"in_progress":["in_progress",null],"not_done":["store_unavailable",null],"returned":["store_unavailable",null]},
    "complete": {"acquired":["handled",null],"done":["handled",null],"enlisted":["handled",null],"failed":["handled",null],"in_progress":["handled",null],"not_done":["handled","lease_lost"],"returned":["handled",null]},
    "confirm": {"acquired":["store_unavailable",null],"done":["handled",null],"enlisted":["store_unavailable",null],"failed":["store_unavailable",null],"in_progress":["store_unavailable",null],"not_done":["release","not_committed"],"returned":["store_unavailable",null]},
    "release": {"acquired":["handler_failed",null],"done":["handler_failed",null],"enlisted":["handler_failed",null],"failed":["handler_failed",null],"in_progress":["handler_failed",null],"not_done":["handler_failed",null],"returned":["handler_failed",null]},
    "run": {"acquired":["release",null],"done":["release",null],"enlisted":["confirm",null],"failed":["release",null],"in_progress":["release",null],"not_done":["release",null],"returned":["complete",null]},
} as const;

export const MAX_HOLD_MILLIS = 900000;

export const STORE_TIMEOUT_MILLIS = 5000;

export const API_TIMEOUT_SECONDS = 30;

export const REQUEST_ID_HEADER = "x-request-id";

export const VOLATILE_RETENTION_SECONDS = 3024000;

export const SQLITE = {
    "claim": "INSERT INTO lacre_claims (namespace, id, token, done, expires_at)\nVALUES (:namespace, :id, :token, 0, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis)\nON CONFLICT (namespace, id) DO UPDATE SET\n  token = iif(expires_at <= excluded.expires_at - :millis, excluded.token, token),\n  done = iif(expires_at <= excluded.expires_at - :millis, 0, done),\n  expires_at = iif(expires_at <= excluded.expires_at - :millis, excluded.expires_at, expires_at)\nRETURNING CASE WHEN done THEN 'done' WHEN token = :token THEN 'acquired' ELSE 'in_progress' END AS state;",
    "complete": "INSERT INTO lacre_claims (namespace, id, token, done, expires_at)\nVALUES (:namespace, :id, :token, 1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis)\nON CONFLICT (namespace, id) DO UPDATE SET done = 1, expires_at = excluded.expires_at WHERE token = excluded.token\nRETURNING 'done' AS state;",
    "confirm": "SELECT 'done' AS state FROM lacre_claims WHERE namespace = :namespace AND id = :id AND done;",
    "done_among": "SELECT json_group_array(id) AS state FROM lacre_claims\nWHERE namespace = ?1 AND done AND id IN (SELECT value FROM json_each(?2));",
    "enlist": "INSERT INTO lacre_claims (namespace, id, token, done, expires_at)\nVALUES (\n  :namespace, :id,\n  coalesce((SELECT token FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token), ''),\n  1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis\n)\nON CONFLICT (namespace, id) DO UPDATE SET done = 1, expires_at = excluded.expires_at;",
    "forget": "DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND done;",
    "release": "DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done;",
    "renew": "UPDATE lacre_claims SET expires_at = CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis\nWHERE namespace = :namespace AND id = :id AND token = :token AND NOT done;",
    "schema": "CREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace TEXT NOT NULL,\n  id TEXT NOT NULL,\n  token TEXT NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done INTEGER NOT NULL,\n  expires_at INTEGER,\n  PRIMARY KEY (namespace, id)\n) WITHOUT ROWID;\nCREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;\n",
    "setup": ["CREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace TEXT NOT NULL,\n  id TEXT NOT NULL,\n  token TEXT NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done INTEGER NOT NULL,\n  expires_at INTEGER,\n  PRIMARY KEY (namespace, id)\n) WITHOUT ROWID;","CREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;"],
    "sweep": "DELETE FROM lacre_claims WHERE (namespace, id) IN (\n  SELECT namespace, id FROM lacre_claims\n  WHERE done AND expires_at <= CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) LIMIT 100\n);",
} as const;

export const POSTGRES = {
    "claim": "WITH seen AS (\n  SELECT done, token FROM lacre_claims\n  WHERE namespace = :namespace AND id = :id AND (expires_at IS NULL OR expires_at > clock_timestamp())\n    AND CAST('commit or roll back before releasing a connection. This one is still in transaction '\n      || pg_current_xact_id_if_assigned() AS integer) IS NULL\n), taken AS (\n  INSERT INTO lacre_claims AS claim (namespace, id, token, done, expires_at)\n  SELECT :namespace, :id, :token, false, clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond'\n  WHERE NOT EXISTS (SELECT FROM seen)\n  ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = false, expires_at = excluded.expires_at\n  WHERE claim.expires_at <= clock_timestamp()\n  RETURNING 1\n)\nSELECT CASE\n  WHEN (SELECT done FROM seen) THEN 'done'\n  WHEN EXISTS (SELECT FROM taken) OR (SELECT token FROM seen) = :token THEN 'acquired'\n  ELSE 'in_progress'\nEND AS state, CAST(:token AS text) AS token;",
    "complete": "INSERT INTO lacre_claims AS claim (namespace, id, token, done, expires_at)\nVALUES (:namespace, :id, :token, true, clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond')\nON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at\nWHERE claim.token = excluded.token\nRETURNING 'done' AS state, token;",
    "confirm": "SELECT 'done' AS state, CAST(:token AS text) AS token FROM lacre_claims\nWHERE namespace = :namespace AND id = :id AND done AND pg_current_xact_id_if_assigned() IS NULL;",
    "enlist": "INSERT INTO lacre_claims AS claim (namespace, id, token, done, expires_at)\nVALUES (\n  :namespace, :id,\n  coalesce((SELECT token FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token FOR UPDATE), ''),\n  true, clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond'\n)\nON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at;",
    "forget": "DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND done;",
    "release": "DELETE FROM lacre_claims WHERE (namespace, id) IN (\n  SELECT namespace, id FROM lacre_claims\n  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED\n);",
    "renew": "UPDATE lacre_claims SET expires_at = clock_timestamp() + CAST(:millis AS bigint) * interval '1 millisecond'\nWHERE (namespace, id) IN (\n  SELECT namespace, id FROM lacre_claims\n  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED\n);",
    "schema": "CREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace text NOT NULL,\n  id text NOT NULL,\n  token text NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done boolean NOT NULL,\n  expires_at timestamptz,\n  PRIMARY KEY (namespace, id)\n);\nCREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;\n",
    "setup": ["DO $$ BEGIN\nPERFORM pg_advisory_xact_lock(hashtext('lacre_claims'));\nIF to_regclass('lacre_claims') IS NULL THEN\nCREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace text NOT NULL,\n  id text NOT NULL,\n  token text NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done boolean NOT NULL,\n  expires_at timestamptz,\n  PRIMARY KEY (namespace, id)\n);\nCREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;\n\nEND IF;\nEND $$;"],
    "sweep": "DELETE FROM lacre_claims WHERE (namespace, id) IN (\n  SELECT namespace, id FROM lacre_claims WHERE done AND expires_at <= now() LIMIT 100 FOR UPDATE SKIP LOCKED\n);",
} as const;

export const ENLIST_FAILURES = {
    "function julianday(": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "lacre_lease_lost": "lease_lost: the lease ran out and another attempt took the event. Set a longer lease, or shorten the handler. If it happens every time, the transaction is on another database than the store's.",
    "near \"FOR\": syntax error": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "no such table: lacre_claims": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "relation \"lacre_claims\" does not exist": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
} as const;

export const REDIS_KEY = ["lacre:","\t"] as const;

export const REDIS_SCRIPT = "-- One key for each event: the holder's token while it runs, then 'done'. Redis expires both.\nlocal key, operation, token, millis = KEYS[1], ARGV[1], ARGV[2], ARGV[3]\nlocal value = redis.call('GET', key)\nlocal is_free = not value or value == token\n\nif operation == 'claim' then\n  if not is_free then return value == 'done' and 'done' or 'in_progress' end\n  redis.call('SET', key, token, 'PX', millis)\n  return 'acquired'\nelseif operation == 'complete' and is_free then\n  if millis == '' then redis.call('SET', key, 'done') else redis.call('SET', key, 'done', 'PX', millis) end\n  return 'done'\nelseif operation == 'renew' and value == token then\n  redis.call('PEXPIRE', key, millis)\nelseif (operation == 'release' and value == token) or (operation == 'forget' and value == 'done') then\n  redis.call('DEL', key)\nend\nreturn ''\n";
