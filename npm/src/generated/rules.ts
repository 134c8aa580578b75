// Generated from core/ by `make generate`. Do not edit.

export const HEADER_NAMES = [["webhook-id","svix-id"],["webhook-timestamp","svix-timestamp"],["webhook-signature","svix-signature"]] as const;

export const BODY_FAULTS = {
    "body_incomplete": "body_incomplete: the connection broke before the body ended.",
    "body_too_large": "body_too_large: the body is past the size limit, 10 MiB by default. If events this large are expected, raise the limit.",
} as const;

export const CHALLENGE_HEADER = "webhook-challenge";

export const D1_CATCH_UP_LIMITS = [7,6] as const;

export const OPERATIONS = ["claim","renew","complete","confirm","release","forget"] as const;

export const SIGNALS = ["acquired","in_progress","done","not_done","returned","enlisted","failed","failed_enlisted","timed_out","overdue","cancelled"] as const;

export const CHALLENGE_RESPONSE_HEADER = "webhook-challenge-response";

export const ERROR_CLASSES = {
    "api_failed": "Handling",
    "body_incomplete": "Handling",
    "body_not_raw": "Setup",
    "body_too_large": "Verification",
    "envelope_invalid": "Payload",
    "event_failed": "Handling",
    "event_unexpected": "Payload",
    "failed_after_commit": "Handling",
    "handler_failed": "Handling",
    "header_invalid": "Verification",
    "header_missing": "Verification",
    "in_progress": "Handling",
    "inbox_stalled": "Handling",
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
    "commit_failed": "handler_failed: the handler's transaction did not commit, so the event is not done. Either the database refused it, or the handler caught a database error and went on, or it committed or rolled back by itself.",
    "complete_in_transaction": "option_invalid: with the transaction option, lacre records the id in delivery.tx. Leave delivery.complete() out.",
    "complete_not_awaited": "handler_failed: delivery.complete() failed, and the handler did not await it.",
    "complete_too_late": "handler_failed: delivery.complete() was called after the handler ended, so the sender was answered without these writes. Await the transaction in the handler. Then forget() this event, and resend it.",
    "error_response": "handler_failed: the handler returned an error response, so the event is not done. To ask for a retry, throw.",
    "failed_after_commit": "failed_after_commit: the event's transaction committed, and then something failed. The event is done, so no retry will run: whatever was to follow the commit must be done by hand.",
    "handler_after_work": "option_invalid: add every handler before work(), or its worker would pass over their events.",
    "held_too_long": "lease_lost: the handler has run for 15 minutes, so its lease is no longer renewed, and a retry may run beside it.",
    "in_progress": "in_progress: the same event is being handled now. Try again later.",
    "latest_needs_inbox": "option_invalid: delivery.latest() compares the events that the inbox has seen. Turn the inbox option on.",
    "lease_lost": "lease_lost: the lease ran out and another attempt took the event. Set a longer lease, or shorten the handler. If it happens every time, the transaction is on another database than the store's.",
    "no_inbox": "option_invalid: this store has no inbox. Use one on PostgreSQL, SQLite or D1, or in tests the one in memory.",
    "no_options": "signature_mismatch: the options function gave nothing for this request.",
    "no_own_transactions": "option_invalid: the transaction option needs a PostgreSQL or SQLite store on the handler's own database. On D1, put delivery.statement() in your batch() instead.",
    "no_transactions": "option_invalid: this store cannot join a transaction. Use a SQL store on the handler's own database.",
    "not_committed": "handler_failed: the handler put the claim in a transaction, and returned without committing it. The event is not done.",
    "not_post": "method_not_allowed: a webhook is a POST. A redirect, such as to https or to a trailing slash, can turn it into a GET.",
    "other_database": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "outside_transaction": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "store_unavailable": "store_unavailable: the store failed, or did not answer in time.",
    "table_vanished": "store_unavailable: a table of lacre's was dropped while this process ran. A new one would run every done event again, so none is made. Restore it, or restart to begin with an empty one.",
    "transaction_over": "handler_failed: tx was used after its transaction ended. Await all of its work, and leave committing and releasing it to lacre.",
    "transaction_too_long": "handler_failed: the handler outlasted the lease, so its transaction was rolled back. Set a longer lease, or shorten the handler.",
    "tx_needs_option": "option_invalid: delivery.tx is for a handler that was given the transaction option.",
    "write_not_run": "option_invalid: the handler built a write on tx, and never ran it. Await it; with Drizzle on SQLite, end it with .run().",
} as const;

export const REPLIES = {
    "api_failed": {"body":"{\"error\":{\"code\":\"api_failed\"}}","headers":{"content-type":"application/json","lacre-outcome":"api_failed"},"reported":true,"status":500},
    "body_incomplete": {"body":"{\"error\":{\"code\":\"body_incomplete\"}}","headers":{"content-type":"application/json","lacre-outcome":"body_incomplete"},"reported":true,"status":400},
    "body_not_raw": {"body":"{\"error\":{\"code\":\"body_not_raw\"}}","headers":{"content-type":"application/json","lacre-outcome":"body_not_raw"},"reported":true,"status":500},
    "body_too_large": {"body":"{\"error\":{\"code\":\"body_too_large\"}}","headers":{"content-type":"application/json","lacre-outcome":"body_too_large"},"reported":false,"status":413},
    "challenge": {"body":"","headers":{"lacre-outcome":"challenge"},"reported":false,"status":204},
    "duplicate": {"body":"{\"received\":true}","headers":{"content-type":"application/json","lacre-outcome":"duplicate"},"reported":false,"status":200},
    "envelope_invalid": {"body":"{\"error\":{\"code\":\"envelope_invalid\"}}","headers":{"content-type":"application/json","lacre-outcome":"envelope_invalid"},"reported":true,"status":400},
    "event_failed": {"body":"{\"error\":{\"code\":\"event_failed\"}}","headers":{"content-type":"application/json","lacre-outcome":"event_failed"},"reported":true,"status":500},
    "event_unexpected": {"body":"{\"error\":{\"code\":\"event_unexpected\"}}","headers":{"content-type":"application/json","lacre-outcome":"event_unexpected"},"reported":true,"status":400},
    "failed_after_commit": {"body":"{\"error\":{\"code\":\"failed_after_commit\"}}","headers":{"content-type":"application/json","lacre-outcome":"failed_after_commit"},"reported":true,"status":500},
    "handled": {"body":"{\"received\":true}","headers":{"content-type":"application/json","lacre-outcome":"handled"},"reported":false,"status":200},
    "handler_failed": {"body":"{\"error\":{\"code\":\"handler_failed\"}}","headers":{"content-type":"application/json","lacre-outcome":"handler_failed"},"reported":true,"status":500},
    "header_invalid": {"body":"{\"error\":{\"code\":\"header_invalid\"}}","headers":{"content-type":"application/json","lacre-outcome":"header_invalid"},"reported":false,"status":401},
    "header_missing": {"body":"{\"error\":{\"code\":\"header_missing\"}}","headers":{"content-type":"application/json","lacre-outcome":"header_missing"},"reported":false,"status":401},
    "in_progress": {"body":"{\"error\":{\"code\":\"in_progress\"}}","headers":{"content-type":"application/json","lacre-outcome":"in_progress"},"reported":false,"status":409},
    "inbox_stalled": {"body":"{\"error\":{\"code\":\"inbox_stalled\"}}","headers":{"content-type":"application/json","lacre-outcome":"inbox_stalled"},"reported":true,"status":500},
    "lease_lost": {"body":"{\"error\":{\"code\":\"lease_lost\"}}","headers":{"content-type":"application/json","lacre-outcome":"lease_lost"},"reported":true,"status":500},
    "method_not_allowed": {"body":"{\"error\":{\"code\":\"method_not_allowed\"}}","headers":{"allow":"POST","content-type":"application/json","lacre-outcome":"method_not_allowed"},"reported":false,"status":405},
    "option_invalid": {"body":"{\"error\":{\"code\":\"option_invalid\"}}","headers":{"content-type":"application/json","lacre-outcome":"option_invalid"},"reported":true,"status":500},
    "options_unavailable": {"body":"{\"error\":{\"code\":\"options_unavailable\"}}","headers":{"content-type":"application/json","lacre-outcome":"options_unavailable"},"reported":true,"status":503},
    "payload_not_json": {"body":"{\"error\":{\"code\":\"payload_not_json\"}}","headers":{"content-type":"application/json","lacre-outcome":"payload_not_json"},"reported":true,"status":400},
    "queued": {"body":"{\"received\":true}","headers":{"content-type":"application/json","lacre-outcome":"queued"},"reported":false,"status":200},
    "secret_invalid": {"body":"{\"error\":{\"code\":\"secret_invalid\"}}","headers":{"content-type":"application/json","lacre-outcome":"secret_invalid"},"reported":true,"status":500},
    "secret_legacy": {"body":"{\"error\":{\"code\":\"secret_legacy\"}}","headers":{"content-type":"application/json","lacre-outcome":"secret_legacy"},"reported":true,"status":500},
    "secret_missing": {"body":"{\"error\":{\"code\":\"secret_missing\"}}","headers":{"content-type":"application/json","lacre-outcome":"secret_missing"},"reported":true,"status":500},
    "signature_mismatch": {"body":"{\"error\":{\"code\":\"signature_mismatch\"}}","headers":{"content-type":"application/json","lacre-outcome":"signature_mismatch"},"reported":false,"status":401},
    "store_unavailable": {"body":"{\"error\":{\"code\":\"store_unavailable\"}}","headers":{"content-type":"application/json","lacre-outcome":"store_unavailable"},"reported":true,"status":503},
    "timestamp_too_new": {"body":"{\"error\":{\"code\":\"timestamp_too_new\"}}","headers":{"content-type":"application/json","lacre-outcome":"timestamp_too_new"},"reported":false,"status":401},
    "timestamp_too_old": {"body":"{\"error\":{\"code\":\"timestamp_too_old\"}}","headers":{"content-type":"application/json","lacre-outcome":"timestamp_too_old"},"reported":false,"status":401},
    "unhandled": {"body":"{\"received\":true}","headers":{"content-type":"application/json","lacre-outcome":"unhandled"},"reported":false,"status":200},
} as const;

export const FLOW = {
    "abandon": {"action":"abandon","after":{"acquired":["handler_failed","transaction_too_long",null],"cancelled":["end",null,null],"done":["handler_failed","transaction_too_long",null],"enlisted":["handler_failed","transaction_too_long",null],"failed":["handler_failed","transaction_too_long",null],"failed_enlisted":["handler_failed","transaction_too_long",null],"in_progress":["handler_failed","transaction_too_long",null],"not_done":["handler_failed","transaction_too_long",null],"overdue":["handler_failed","transaction_too_long",null],"returned":["handler_failed","transaction_too_long",null],"timed_out":["handler_failed","transaction_too_long",null]},"limit":"store"},
    "begin": {"action":"begin","after":{"acquired":["work",null,null],"cancelled":["end",null,"late_begin"],"done":["duplicate",null,null],"enlisted":["store_unavailable","store_unavailable",null],"failed":["store_unavailable","store_unavailable",null],"failed_enlisted":["store_unavailable","store_unavailable",null],"in_progress":["in_progress",null,null],"not_done":["store_unavailable","store_unavailable",null],"overdue":["store_unavailable","store_unavailable",null],"returned":["store_unavailable","store_unavailable",null],"timed_out":["store_unavailable","store_unavailable","late_begin"]},"limit":"pool"},
    "check_commit": {"action":"confirm","after":{"acquired":["store_unavailable","store_unavailable",null],"cancelled":["end",null,null],"done":["handled","failed_after_commit",null],"enlisted":["store_unavailable","store_unavailable",null],"failed":["store_unavailable","store_unavailable",null],"failed_enlisted":["store_unavailable","store_unavailable",null],"in_progress":["store_unavailable","store_unavailable",null],"not_done":["handler_failed","commit_failed",null],"overdue":["store_unavailable","store_unavailable",null],"returned":["store_unavailable","store_unavailable",null],"timed_out":["store_unavailable","store_unavailable",null]},"limit":"store"},
    "claim": {"action":"claim","after":{"acquired":["run",null,null],"cancelled":["end",null,"late_claim"],"done":["duplicate",null,null],"enlisted":["store_unavailable","store_unavailable",null],"failed":["store_unavailable","store_unavailable",null],"failed_enlisted":["store_unavailable","store_unavailable",null],"in_progress":["in_progress",null,null],"not_done":["store_unavailable","store_unavailable",null],"overdue":["store_unavailable","store_unavailable",null],"returned":["store_unavailable","store_unavailable",null],"timed_out":["store_unavailable","store_unavailable","late_claim"]},"limit":"store"},
    "commit": {"action":"commit","after":{"acquired":["store_unavailable","store_unavailable",null],"cancelled":["end",null,null],"done":["handled",null,null],"enlisted":["store_unavailable","store_unavailable",null],"failed":["check_commit",null,null],"failed_enlisted":["store_unavailable","store_unavailable",null],"in_progress":["store_unavailable","store_unavailable",null],"not_done":["store_unavailable","store_unavailable",null],"overdue":["store_unavailable","store_unavailable",null],"returned":["store_unavailable","store_unavailable",null],"timed_out":["store_unavailable","store_unavailable",null]},"limit":"store"},
    "complete": {"action":"complete","after":{"acquired":["handled",null,null],"cancelled":["end",null,"late_complete"],"done":["handled",null,null],"enlisted":["handled",null,null],"failed":["handled","store_unavailable",null],"failed_enlisted":["handled",null,null],"in_progress":["handled",null,null],"not_done":["handled","lease_lost",null],"overdue":["handled",null,null],"returned":["handled",null,null],"timed_out":["handled","store_unavailable","late_complete"]},"limit":"store"},
    "confirm": {"action":"confirm","after":{"acquired":["store_unavailable","store_unavailable",null],"cancelled":["end",null,null],"done":["handled",null,null],"enlisted":["store_unavailable","store_unavailable",null],"failed":["store_unavailable","store_unavailable",null],"failed_enlisted":["store_unavailable","store_unavailable",null],"in_progress":["store_unavailable","store_unavailable",null],"not_done":["release","not_committed",null],"overdue":["store_unavailable","store_unavailable",null],"returned":["store_unavailable","store_unavailable",null],"timed_out":["store_unavailable","store_unavailable",null]},"limit":"store"},
    "discard": {"action":"rollback","after":{"acquired":["end",null,null],"cancelled":["end",null,null],"done":["end",null,null],"enlisted":["end",null,null],"failed":["end",null,null],"failed_enlisted":["end",null,null],"in_progress":["end",null,null],"not_done":["end",null,null],"overdue":["end",null,null],"returned":["end",null,null],"timed_out":["end",null,null]},"limit":"store"},
    "give_back": {"action":"release","after":{"acquired":["end",null,null],"cancelled":["end",null,null],"done":["end",null,null],"enlisted":["end",null,null],"failed":["end",null,null],"failed_enlisted":["end",null,null],"in_progress":["end",null,null],"not_done":["end",null,null],"overdue":["end",null,null],"returned":["end",null,null],"timed_out":["end",null,null]},"limit":"store"},
    "investigate": {"action":"confirm","after":{"acquired":["release","thrown",null],"cancelled":["end",null,null],"done":["handled","failed_after_commit",null],"enlisted":["release","thrown",null],"failed":["release","thrown",null],"failed_enlisted":["release","thrown",null],"in_progress":["release","thrown",null],"not_done":["release","thrown",null],"overdue":["release","thrown",null],"returned":["release","thrown",null],"timed_out":["release","thrown",null]},"limit":"store"},
    "late_begin": {"action":"await","after":{"acquired":["discard",null,null],"cancelled":["end",null,null],"done":["end",null,null],"enlisted":["end",null,null],"failed":["end",null,null],"failed_enlisted":["end",null,null],"in_progress":["end",null,null],"not_done":["end",null,null],"overdue":["end",null,null],"returned":["end",null,null],"timed_out":["end",null,null]},"limit":"never"},
    "late_claim": {"action":"await","after":{"acquired":["give_back",null,null],"cancelled":["end",null,null],"done":["end",null,null],"enlisted":["end",null,null],"failed":["end",null,null],"failed_enlisted":["end",null,null],"in_progress":["end",null,null],"not_done":["end",null,null],"overdue":["end",null,null],"returned":["end",null,null],"timed_out":["end",null,null]},"limit":"never"},
    "late_complete": {"action":"await","after":{"acquired":["end",null,null],"cancelled":["end",null,null],"done":["end",null,null],"enlisted":["end",null,null],"failed":["end",null,null],"failed_enlisted":["end",null,null],"in_progress":["end",null,null],"not_done":["end","lease_lost",null],"overdue":["end",null,null],"returned":["end",null,null],"timed_out":["end",null,null]},"limit":"never"},
    "release": {"action":"release","after":{"acquired":["handler_failed",null,null],"cancelled":["end",null,null],"done":["handler_failed",null,null],"enlisted":["handler_failed",null,null],"failed":["handler_failed","store_unavailable",null],"failed_enlisted":["handler_failed",null,null],"in_progress":["handler_failed",null,null],"not_done":["handler_failed",null,null],"overdue":["handler_failed",null,null],"returned":["handler_failed",null,null],"timed_out":["handler_failed","store_unavailable",null]},"limit":"store"},
    "renew": {"action":"renew","after":{"acquired":["end",null,null],"cancelled":["end",null,null],"done":["end",null,null],"enlisted":["end",null,null],"failed":["end","store_unavailable",null],"failed_enlisted":["end",null,null],"in_progress":["end",null,null],"not_done":["end",null,null],"overdue":["end",null,null],"returned":["end",null,null],"timed_out":["end","store_unavailable",null]},"limit":"store"},
    "rollback": {"action":"rollback","after":{"acquired":["handler_failed","thrown",null],"cancelled":["end",null,null],"done":["handler_failed","thrown",null],"enlisted":["handler_failed","thrown",null],"failed":["handler_failed","thrown",null],"failed_enlisted":["handler_failed","thrown",null],"in_progress":["handler_failed","thrown",null],"not_done":["handler_failed","thrown",null],"overdue":["handler_failed","thrown",null],"returned":["handler_failed","thrown",null],"timed_out":["handler_failed","thrown",null]},"limit":"store"},
    "run": {"action":"handle","after":{"acquired":["release","thrown",null],"cancelled":["give_back",null,null],"done":["release","thrown",null],"enlisted":["confirm",null,null],"failed":["release","thrown",null],"failed_enlisted":["investigate",null,null],"in_progress":["release","thrown",null],"not_done":["release","thrown",null],"overdue":["wait","held_too_long",null],"returned":["complete",null,null],"timed_out":["wait",null,"renew"]},"limit":"renewal"},
    "work": {"action":"handle","after":{"acquired":["rollback",null,null],"cancelled":["discard",null,null],"done":["rollback",null,null],"enlisted":["commit",null,null],"failed":["rollback",null,null],"failed_enlisted":["rollback",null,null],"in_progress":["rollback",null,null],"not_done":["rollback",null,null],"overdue":["rollback",null,null],"returned":["commit",null,null],"timed_out":["abandon",null,null]},"limit":"lease"},
} as const;

export const NOTICES = {
    "refusals": "Requests refused since the last report: {count}. If they are your sender's, its events are not arriving.",
    "unhandled": "no handler takes {type}, so such events are acknowledged and nothing runs.",
} as const;

export const MAX_LOGGED_TYPES = 1000;

export const REFUSAL_REPORT_MILLIS = 60000;

export const POOL_TIMEOUT_MILLIS = 15000;

export const SWEEP_EVERY_MILLIS = 1000;

export const WATCH_EVERY_MILLIS = 10000;

export const MISSING_TABLE = ["no such table: lacre_","relation \"lacre_","42P01"] as const;

export const STORE_TIMEOUT_MILLIS = 5000;

export const API_TIMEOUT_SECONDS = 30;

export const REQUEST_ID_HEADER = "x-request-id";

export const VOLATILE_RETENTION_SECONDS = 3024000;

export const SQLITE = {
    "claim": "INSERT INTO lacre_claims (namespace, id, token, done, expires_at)\nVALUES (:namespace, :id, :token, 0, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis)\nON CONFLICT (namespace, id) DO UPDATE SET\n  token = iif(expires_at <= excluded.expires_at - :millis, excluded.token, token),\n  done = iif(expires_at <= excluded.expires_at - :millis, 0, done),\n  expires_at = iif(expires_at <= excluded.expires_at - :millis, excluded.expires_at, expires_at)\nRETURNING CASE WHEN done THEN 'done' WHEN token = :token THEN 'acquired' ELSE 'in_progress' END AS state;",
    "complete": "INSERT INTO lacre_claims (namespace, id, token, done, expires_at)\nVALUES (:namespace, :id, :token, 1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis)\nON CONFLICT (namespace, id) DO UPDATE SET done = 1, expires_at = excluded.expires_at WHERE token = excluded.token\nRETURNING 'done' AS state;",
    "confirm": "SELECT 'done' AS state FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token AND done;",
    "done_among": "SELECT json_group_array(id) AS state FROM lacre_claims\nWHERE namespace = ?1 AND done AND id IN (SELECT value FROM json_each(?2));",
    "enlist": ["INSERT INTO lacre_claims (namespace, id, token, done, expires_at)\nVALUES (\n  :namespace, :id,\n  coalesce((SELECT token FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token), ''),\n  1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis\n)\nON CONFLICT (namespace, id) DO UPDATE SET done = 1, expires_at = excluded.expires_at;"],
    "forget": "DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND done;",
    "look": "SELECT iif(done, 'done', 'in_progress') AS state FROM lacre_claims WHERE namespace = :namespace AND id = :id;",
    "record": "UPDATE lacre_claims SET done = 1, expires_at = CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis\nWHERE namespace = :namespace AND id = :id AND token = :token AND expires_at = 0\nRETURNING 'done' AS state;",
    "release": "DELETE FROM lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done;",
    "renew": "UPDATE lacre_claims SET expires_at = CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) + :millis\nWHERE namespace = :namespace AND id = :id AND token = :token AND NOT done;",
    "schema": "CREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace TEXT NOT NULL,\n  id TEXT NOT NULL,\n  token TEXT NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done INTEGER NOT NULL,\n  expires_at INTEGER,\n  PRIMARY KEY (namespace, id)\n) WITHOUT ROWID;\nCREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;\n",
    "setup": ["CREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace TEXT NOT NULL,\n  id TEXT NOT NULL,\n  token TEXT NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done INTEGER NOT NULL,\n  expires_at INTEGER,\n  PRIMARY KEY (namespace, id)\n) WITHOUT ROWID;","CREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;"],
    "sweep": "DELETE FROM lacre_claims WHERE (namespace, id) IN (\n  SELECT namespace, id FROM lacre_claims\n  WHERE done AND expires_at <= CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) LIMIT 5000\n);",
    "take": "INSERT INTO lacre_claims (namespace, id, token, done, expires_at) VALUES (:namespace, :id, :token, 0, 0)\nON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = 0, expires_at = 0\nWHERE expires_at <= CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) OR (token = excluded.token AND NOT done)\nRETURNING 'acquired' AS state;",
} as const;

export const POSTGRES = {
    "claim": "WITH seen AS (\n  SELECT done, token FROM {home}lacre_claims\n  WHERE namespace = :namespace AND id = :id AND (expires_at IS NULL OR expires_at > clock_timestamp())\n    AND CAST('commit or roll back before releasing a connection. This one is still in transaction '\n  || CAST(pg_current_xact_id_if_assigned() AS text) AS integer) IS NULL AND CASE WHEN CASE '{home}' WHEN '' THEN true WHEN 'lacre_data.' THEN 'public' = ANY (current_schemas(false))\n  ELSE '{home}' IN (SELECT CASE WHEN name = 'public' THEN 'lacre_data' WHEN name ~ '^[a-z0-9_]+$' AND length(name) <= 52 THEN 'lacre_data_' || name\n  ELSE 'lacre_data_' || md5(name) END || '.' FROM unnest(current_schemas(false)) AS name) END THEN true\nELSE CAST(concat('search_path has changed since the store found {home}lacre_claims. Give each search_path its own pool.') AS boolean) END\n), taken AS (\n  INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)\n  SELECT :namespace, :id, :token, false, clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond'\n  WHERE NOT EXISTS (SELECT FROM seen) AND pg_try_advisory_xact_lock(hashtextextended(:id, hashtext(:namespace)))\n  ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = false, expires_at = excluded.expires_at\n  WHERE claim.expires_at <= clock_timestamp()\n  RETURNING 1\n)\nSELECT CASE\n  WHEN (SELECT done FROM seen) THEN 'done'\n  WHEN EXISTS (SELECT FROM taken) OR (SELECT token FROM seen) = :token THEN 'acquired'\n  ELSE 'in_progress'\nEND AS state, CAST(:token AS text) AS token;",
    "complete": "INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)\nVALUES (:namespace, :id, :token, true, clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond')\nON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at\nWHERE claim.token = excluded.token\nRETURNING 'done' AS state, token;",
    "confirm": "SELECT 'done' AS state, token FROM {home}lacre_claims\nWHERE namespace = :namespace AND id = :id AND token = :token AND done AND pg_current_xact_id_if_assigned() IS NULL;",
    "enlist": ["SAVEPOINT lacre_enlist;","RELEASE SAVEPOINT lacre_enlist;","INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)\nVALUES (\n  :namespace, :id,\n  coalesce((SELECT token FROM {home}lacre_claims WHERE namespace = :namespace AND id = :id AND token = :token FOR UPDATE), ''),\n  true, clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond'\n)\nON CONFLICT (namespace, id) DO UPDATE SET done = true, expires_at = excluded.expires_at;"],
    "forget": "DELETE FROM {home}lacre_claims WHERE namespace = :namespace AND id = :id AND done;",
    "guard": "DECLARE lacre_guard CURSOR WITH HOLD FOR\nSELECT CAST(concat('lacre commits this transaction when the handler returns. A handler must not.') AS integer);",
    "is_not_in_transaction": "CAST('commit or roll back before releasing a connection. This one is still in transaction '\n  || CAST(pg_current_xact_id_if_assigned() AS text) AS integer) IS NULL",
    "locate": "SELECT home || '.' AS state, CAST(:token AS text) AS token FROM (SELECT path.name, own.home, here.relkind AS kind_here, moved.oid AS moved, moved.relnamespace AS home_oid\nFROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, rank)\nCROSS JOIN LATERAL (SELECT CASE WHEN name = 'public' THEN 'lacre_data' WHEN name ~ '^[a-z0-9_]+$' AND length(name) <= 52 THEN 'lacre_data_' || name\n  ELSE 'lacre_data_' || md5(name) END) AS own(home)\nLEFT JOIN pg_class here\n  ON here.relname = 'lacre_claims' AND here.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = path.name)\nLEFT JOIN pg_class moved\n  ON moved.relname = 'lacre_claims' AND moved.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = own.home)\nORDER BY here.oid IS NULL AND moved.oid IS NULL, rank LIMIT 1) AS place\nWHERE kind_here IS DISTINCT FROM 'r' AND has_schema_privilege(home_oid, 'USAGE') AND has_table_privilege(moved, 'INSERT');",
    "record": "CLOSE lacre_guard;",
    "release": "DELETE FROM {home}lacre_claims WHERE (namespace, id) IN (\n  SELECT namespace, id FROM {home}lacre_claims\n  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED\n);",
    "renew": "UPDATE {home}lacre_claims SET expires_at = clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond'\nWHERE (namespace, id) IN (\n  SELECT namespace, id FROM {home}lacre_claims\n  WHERE namespace = :namespace AND id = :id AND token = :token AND NOT done FOR UPDATE SKIP LOCKED\n);",
    "schema": "CREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace text NOT NULL,\n  id text NOT NULL,\n  token text NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done boolean NOT NULL,\n  expires_at timestamptz,\n  PRIMARY KEY (namespace, id)\n);\nCREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;\nDO $$ DECLARE command text; BEGIN\nFOR command IN\n  SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', CAST(class.oid AS regclass), coalesce(rolname, 'PUBLIC'))\n  FROM pg_class class, aclexplode(relacl) privilege LEFT JOIN pg_roles ON pg_roles.oid = privilege.grantee\n  WHERE (relname = 'lacre_claims' OR starts_with(relname, 'lacre_inbox')) AND pg_has_role(relowner, 'USAGE')\n    AND privilege.grantee <> relowner AND (rolname IS NULL OR rolname IN ('anon', 'authenticated'))\nLOOP EXECUTE command; END LOOP;\nEND $$;\n",
    "setup": ["DO $$ DECLARE place record; command text; BEGIN\nPERFORM pg_advisory_xact_lock(hashtext('lacre_claims')), set_config('lock_timeout', '1s', true);\nSELECT * INTO place FROM (SELECT path.name, own.home, here.relkind AS kind_here, moved.oid AS moved, moved.relnamespace AS home_oid\nFROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, rank)\nCROSS JOIN LATERAL (SELECT CASE WHEN name = 'public' THEN 'lacre_data' WHEN name ~ '^[a-z0-9_]+$' AND length(name) <= 52 THEN 'lacre_data_' || name\n  ELSE 'lacre_data_' || md5(name) END) AS own(home)\nLEFT JOIN pg_class here\n  ON here.relname = 'lacre_claims' AND here.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = path.name)\nLEFT JOIN pg_class moved\n  ON moved.relname = 'lacre_claims' AND moved.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = own.home)\nORDER BY here.oid IS NULL AND moved.oid IS NULL, rank LIMIT 1) AS found;\nIF place.kind_here IS NULL AND place.moved IS NULL THEN\nCREATE TABLE IF NOT EXISTS lacre_claims (\n  namespace text NOT NULL,\n  id text NOT NULL,\n  token text NOT NULL CONSTRAINT lacre_lease_lost CHECK (token <> ''),\n  done boolean NOT NULL,\n  expires_at timestamptz,\n  PRIMARY KEY (namespace, id)\n);\nCREATE INDEX IF NOT EXISTS lacre_claims_expiry ON lacre_claims (expires_at) WHERE done AND expires_at IS NOT NULL;\nplace.kind_here := 'r';\nEND IF;\nIF place.kind_here = 'r' THEN BEGIN\n  LOCK TABLE lacre_claims;\n  IF place.moved IS NULL THEN\n    EXECUTE format('CREATE SCHEMA IF NOT EXISTS %I', place.home);\n    EXECUTE format('ALTER TABLE lacre_claims SET SCHEMA %I', place.home);\n  ELSE\n    EXECUTE format('INSERT INTO %I.lacre_claims AS claim SELECT * FROM lacre_claims ON CONFLICT (namespace, id) DO UPDATE '\n      'SET token = excluded.token, done = excluded.done, expires_at = excluded.expires_at WHERE NOT claim.done', place.home);\n    DROP TABLE lacre_claims;\n  END IF;\n  EXECUTE format('CREATE VIEW %I.lacre_claims AS SELECT * FROM %I.lacre_claims', place.name, place.home);\n  FOR command IN\n    SELECT format('ALTER TABLE %s SET SCHEMA %I', CAST(oid AS regclass), place.home) FROM pg_class\n    WHERE starts_with(relname, 'lacre_inbox') AND relkind = 'r' AND relnamespace = CAST(quote_ident(place.name) AS regnamespace)\n    UNION ALL\n    SELECT format('GRANT USAGE ON SCHEMA %1$I TO %2$I; GRANT %3$s ON %4$I.lacre_claims TO %2$I',\n      place.home, rolname, privilege_type, place.name)\n    FROM pg_class class, aclexplode(relacl) privilege JOIN pg_roles ON pg_roles.oid = privilege.grantee\n    WHERE class.oid = CAST(format('%I.lacre_claims', place.home) AS regclass) AND rolname NOT IN ('anon', 'authenticated')\n  LOOP EXECUTE command; END LOOP;\nEXCEPTION WHEN insufficient_privilege OR lock_not_available OR dependent_objects_still_exist OR duplicate_table THEN NULL;\nEND; END IF;\nFOR command IN\n  SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', CAST(class.oid AS regclass), coalesce(rolname, 'PUBLIC'))\n  FROM pg_class class, aclexplode(relacl) privilege LEFT JOIN pg_roles ON pg_roles.oid = privilege.grantee\n  WHERE (relname = 'lacre_claims' OR starts_with(relname, 'lacre_inbox')) AND pg_has_role(relowner, 'USAGE')\n    AND privilege.grantee <> relowner AND (rolname IS NULL OR rolname IN ('anon', 'authenticated'))\nLOOP EXECUTE command; END LOOP;\nEND $$;"],
    "sweep": "DELETE FROM {home}lacre_claims WHERE (namespace, id) IN (\n  SELECT namespace, id FROM {home}lacre_claims WHERE done AND expires_at <= now() LIMIT 5000 FOR UPDATE SKIP LOCKED\n);",
    "take": "WITH seen AS (\n  SELECT done FROM {home}lacre_claims\n  WHERE namespace = :namespace AND id = :id AND (expires_at IS NULL OR expires_at > clock_timestamp())\n    AND (done OR token <> :token) AND CAST('commit or roll back before releasing a connection. This one is still in transaction '\n  || CAST(pg_current_xact_id_if_assigned() AS text) AS integer) IS NULL AND CASE WHEN CASE '{home}' WHEN '' THEN true WHEN 'lacre_data.' THEN 'public' = ANY (current_schemas(false))\n  ELSE '{home}' IN (SELECT CASE WHEN name = 'public' THEN 'lacre_data' WHEN name ~ '^[a-z0-9_]+$' AND length(name) <= 52 THEN 'lacre_data_' || name\n  ELSE 'lacre_data_' || md5(name) END || '.' FROM unnest(current_schemas(false)) AS name) END THEN true\nELSE CAST(concat('search_path has changed since the store found {home}lacre_claims. Give each search_path its own pool.') AS boolean) END\n), taken AS (\n  INSERT INTO {home}lacre_claims AS claim (namespace, id, token, done, expires_at)\n  SELECT :namespace, :id, :token, true, clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond'\n  WHERE NOT EXISTS (SELECT FROM seen) AND pg_try_advisory_xact_lock(hashtextextended(:id, hashtext(:namespace))) AND set_config('idle_in_transaction_session_timeout', CAST(:lease AS text), true) IS NOT NULL\n  AND (current_setting('statement_timeout') <> '0' OR set_config('statement_timeout', CAST(:lease AS text), true) IS NOT NULL)\n  ON CONFLICT (namespace, id) DO UPDATE SET token = excluded.token, done = true, expires_at = excluded.expires_at\n  WHERE claim.expires_at <= clock_timestamp() OR (claim.token = excluded.token AND NOT claim.done)\n  RETURNING 1\n)\nSELECT CASE WHEN (SELECT done FROM seen) THEN 'done' WHEN EXISTS (SELECT FROM taken) THEN 'acquired' ELSE 'in_progress' END\n  AS state, CAST(:token AS text) AS token;",
    "take_new": "INSERT INTO {home}lacre_claims (namespace, id, token, done, expires_at)\nSELECT :namespace, :id, :token, true, clock_timestamp() + CAST(:millis AS float8) * interval '1 millisecond'\nWHERE CAST('commit or roll back before releasing a connection. This one is still in transaction '\n  || CAST(pg_current_xact_id_if_assigned() AS text) AS integer) IS NULL AND CASE WHEN CASE '{home}' WHEN '' THEN true WHEN 'lacre_data.' THEN 'public' = ANY (current_schemas(false))\n  ELSE '{home}' IN (SELECT CASE WHEN name = 'public' THEN 'lacre_data' WHEN name ~ '^[a-z0-9_]+$' AND length(name) <= 52 THEN 'lacre_data_' || name\n  ELSE 'lacre_data_' || md5(name) END || '.' FROM unnest(current_schemas(false)) AS name) END THEN true\nELSE CAST(concat('search_path has changed since the store found {home}lacre_claims. Give each search_path its own pool.') AS boolean) END AND pg_try_advisory_xact_lock(hashtextextended(:id, hashtext(:namespace))) AND set_config('idle_in_transaction_session_timeout', CAST(:lease AS text), true) IS NOT NULL\n  AND (current_setting('statement_timeout') <> '0' OR set_config('statement_timeout', CAST(:lease AS text), true) IS NOT NULL)\nON CONFLICT DO NOTHING RETURNING 'acquired' AS state, token;",
    "undo_enlist": "ROLLBACK TO SAVEPOINT lacre_enlist;\nRELEASE SAVEPOINT lacre_enlist;",
} as const;

export const ENLIST_FAILURES = {
    "25P01": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "P2028": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "Transaction is already commit": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "UNSAFE_TRANSACTION": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "can only be used in transaction blocks": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "function julianday(": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "lacre_claims\" does not exist": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "lacre_lease_lost": "lease_lost: the lease ran out and another attempt took the event. Set a longer lease, or shorten the handler. If it happens every time, the transaction is on another database than the store's.",
    "near \"FOR\": syntax error": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "no such table: lacre_claims": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
    "savepoint \"lacre_enlist\" does not exist": "option_invalid: no transaction is open on what delivery.complete() was given, so the id would commit without your writes.",
    "schema \"lacre_data": "option_invalid: delivery.complete() was given a transaction on another database than the store's. Put the store on yours.",
} as const;

export const REDIS_KEY = ["lacre:","\t"] as const;

export const REDIS_SCRIPT = "-- One key for each event: the holder's token while it runs, then 'done'. Redis expires both.\nlocal key, operation, token, millis = KEYS[1], ARGV[1], ARGV[2], ARGV[3]\nlocal value = redis.call('GET', key)\nlocal is_free = not value or value == token\n\nif operation == 'claim' then\n  if not is_free then return value == 'done' and 'done' or 'in_progress' end\n  redis.call('SET', key, token, 'PX', millis)\n  return 'acquired'\nelseif operation == 'complete' and is_free then\n  if millis == '' then redis.call('SET', key, 'done') else redis.call('SET', key, 'done', 'PX', millis) end\n  return 'done'\nelseif operation == 'renew' and value == token then\n  redis.call('PEXPIRE', key, millis)\nelseif (operation == 'release' and value == token) or (operation == 'forget' and value == 'done') then\n  redis.call('DEL', key)\nend\nreturn ''\n";
