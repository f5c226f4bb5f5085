-- A hook's agent token is issued to a personal token, and is revoked with it.
ALTER TABLE tokens ADD COLUMN parent_id text REFERENCES tokens ON DELETE CASCADE;
CREATE INDEX ON tokens (parent_id) WHERE parent_id IS NOT NULL;

-- Chosen by the machine. Events are unique for each agent, so a hook that is installed again must find its agent.
ALTER TABLE agents ADD COLUMN hook_key text, ADD UNIQUE (user_id, hook_key);
