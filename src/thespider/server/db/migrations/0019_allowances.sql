-- The most that an attempt may spend. Budgets hold it back until the attempt ends.
ALTER TABLE attempts ADD COLUMN allowance_usd double precision;

-- A claim sums only the month's newest attempts.
DROP INDEX attempts_workspace_id_started_at_idx;
CREATE INDEX ON attempts (workspace_id, started_at, id);
