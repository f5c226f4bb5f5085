-- The most that an attempt may spend. Budgets hold it back until the attempt ends.
ALTER TABLE attempts ADD COLUMN allowance_usd double precision;
