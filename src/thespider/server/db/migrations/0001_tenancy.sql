-- Who a transaction acts for. A reused connection gives '' where a new one gives NULL.
CREATE FUNCTION my_user() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN NULLIF(current_setting('thespider.user', true), '');

CREATE FUNCTION my_workspaces() RETURNS text[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN NULLIF(current_setting('thespider.workspaces', true), '')::text[];

CREATE FUNCTION i_am_admin() RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(current_setting('thespider.admin', true) = 'true', false);

CREATE FUNCTION act_as(user_id text, workspace_ids text[], is_admin boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('thespider.user', coalesce(user_id, ''), true),
            set_config('thespider.workspaces', workspace_ids::text, true),
            set_config('thespider.admin', is_admin::text, true),
            set_config('jit', 'off', true);  -- policies inflate the planner's costs, and compiling never pays here
END $$;

-- Every table is declared with one of these three. The sub-selects make a policy read its setting once a query.
CREATE PROCEDURE workspace_table(name regclass, key name DEFAULT 'workspace_id') LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON TABLE %s IS ''workspace''', name);
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', name);
    EXECUTE format('CREATE POLICY tenant ON %s USING (%I = ANY ((SELECT my_workspaces())::text[]))', name, key);
END $$;

CREATE PROCEDURE user_table(name regclass, key name DEFAULT 'user_id') LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON TABLE %s IS ''user''', name);
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', name);
    EXECUTE format('CREATE POLICY tenant ON %s USING (%I = (SELECT my_user()) OR (SELECT i_am_admin()))', name, key);
END $$;

CREATE PROCEDURE instance_table(name regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON TABLE %s IS ''instance''', name);
END $$;

CREATE FUNCTION new_uid() RETURNS text LANGUAGE sql VOLATILE RETURN gen_random_uuid()::text;

-- Timestamps as /api/v1 and /v1 write them.
CREATE FUNCTION iso(instant timestamptz) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_char(instant AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"');

CREATE FUNCTION iso_seconds(instant timestamptz) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_char(instant AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"');

-- Request budgets, shared by all server processes. Losing them in a crash harms nobody.
CREATE UNLOGGED TABLE throttles (
    key text PRIMARY KEY,
    spent integer NOT NULL,
    resets_at timestamptz NOT NULL
);
CALL instance_table('throttles');

-- Counts one request. Gives 0, or the seconds to wait if the budget is spent.
CREATE FUNCTION spend(budget_key text, allowed integer, seconds integer) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    wait integer;
BEGIN
    INSERT INTO throttles AS t VALUES (budget_key, 1, now() + make_interval(secs => seconds))
    ON CONFLICT (key) DO UPDATE
        SET spent = CASE WHEN t.resets_at <= now() THEN 1 ELSE t.spent + 1 END,
            resets_at = CASE WHEN t.resets_at <= now() THEN excluded.resets_at ELSE t.resets_at END
    RETURNING CASE WHEN spent > allowed THEN ceil(extract(epoch FROM resets_at - now())) ELSE 0 END INTO wait;
    RETURN wait;
END $$;
