CREATE TABLE github_app (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    app_id bigint NOT NULL,
    slug text NOT NULL,
    owner_login text NOT NULL,
    sealed bytea NOT NULL,  -- the App with its secrets, encrypted
    created_at timestamptz NOT NULL DEFAULT now()
);
CALL instance_table('github_app');

CREATE TABLE github_installations (
    id bigint PRIMARY KEY,
    account_login text NOT NULL,
    account_type text NOT NULL CHECK (account_type IN ('User', 'Organization')),
    suspended boolean NOT NULL
);
CALL instance_table('github_installations');

CREATE TABLE github_accounts (
    user_id text PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    account_id bigint NOT NULL UNIQUE,
    login text NOT NULL
);
CALL user_table('github_accounts');

CREATE TABLE github_mappings (
    id text PRIMARY KEY DEFAULT new_uid(),
    workspace_id text NOT NULL,
    project_uid text NOT NULL,
    repository text COLLATE "C" NOT NULL UNIQUE,  -- owner/name, in lower case
    repository_id bigint UNIQUE,
    source text NOT NULL CHECK (source IN ('installation', 'manual')),
    created_at timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (project_uid, workspace_id) REFERENCES projects (uid, workspace_id) ON DELETE CASCADE
);
CREATE INDEX ON github_mappings (workspace_id, project_uid);
CALL workspace_table('github_mappings');

-- The issue that an entry was logged on, for the issue's running total.
CREATE TABLE github_entries (
    work_entry_id text PRIMARY KEY,
    workspace_id text NOT NULL,
    repository text NOT NULL,
    issue_number integer NOT NULL,
    FOREIGN KEY (work_entry_id, workspace_id) REFERENCES work_entries (id, workspace_id) ON DELETE CASCADE
);
CREATE INDEX ON github_entries (repository, issue_number);
CALL workspace_table('github_entries');

-- Comments that have logged work. A row outlives its entry, so that a redelivery does not bring that back.
CREATE TABLE github_comments (id bigint PRIMARY KEY);
CALL instance_table('github_comments');

-- A repository has one mapping in the whole instance, and a webhook arrives with no user.
CREATE FUNCTION github_mappings_of(names text[], ids bigint[]) RETURNS SETOF github_mappings
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
    SELECT * FROM github_mappings WHERE repository = ANY (names) OR repository_id = ANY (ids)
    ORDER BY (repository_id = ANY (ids)) IS TRUE DESC, array_position(names, repository)
$$;

CREATE FUNCTION github_account_holder(by_account bigint) RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path FROM CURRENT
RETURN (SELECT user_id FROM github_accounts WHERE account_id = by_account);
