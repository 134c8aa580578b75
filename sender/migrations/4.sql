-- With an event for each endpoint, the first holds the payload. The others name it in `payload_of`, and
-- their own is empty. It is kept until the last of them is archived or deleted.
ALTER TABLE lacre_events ADD COLUMN payload_of BIGINT;
CREATE INDEX lacre_events_twins ON lacre_events (payload_of) WHERE payload_of IS NOT NULL;
