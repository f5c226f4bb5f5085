-- A person who empties their time zone has chosen UTC, and no browser's zone replaces that.
ALTER TABLE users ADD COLUMN timezone_chosen boolean NOT NULL DEFAULT false;

-- How long the session was when the entry was logged, since it may go on afterwards. NULL: all of it is logged.
ALTER TABLE entry_links ADD COLUMN session_minutes integer;

-- Replies to requests that had an Idempotency-Key. Only that key, which is not stored, can decrypt one.
CREATE TABLE kept_replies (
    digest bytea PRIMARY KEY,
    sealed bytea NOT NULL,
    expires_at timestamptz NOT NULL DEFAULT now() + interval '1 day'
);
CALL instance_table('kept_replies');
