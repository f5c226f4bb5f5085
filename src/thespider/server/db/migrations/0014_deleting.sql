-- A deleted user leaves a tombstone: a row of `users` with their id and nothing else of theirs.
ALTER TABLE users
    ADD deleted_at timestamptz,
    ADD CHECK (deleted_at IS NULL OR (disabled AND email = '')),
    DROP CONSTRAINT users_email_key;
CREATE UNIQUE INDEX ON users (email, deleted_at) NULLS NOT DISTINCT;

-- A foreign key to `users` that cascades marks what goes with the account. These are records, and stay.
DO $$
DECLARE
    kept name;
BEGIN
    FOREACH kept IN ARRAY ARRAY['work_entries', 'agents', 'agent_entries', 'campaigns', 'attempts', 'ledger_reports',
                                'deliveries', 'report_reactions'] LOOP
        EXECUTE format('ALTER TABLE %I DROP CONSTRAINT %I, ADD FOREIGN KEY (user_id) REFERENCES users',
                       kept, kept || '_user_id_fkey');
    END LOOP;
END $$;

CREATE FUNCTION delete_user(person text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    nobody CONSTANT text := 'Deleted user';
    address text;
BEGIN
    IF NOT i_am_admin() THEN
        RAISE insufficient_privilege;
    END IF;
    PERFORM FROM users WHERE id = person FOR UPDATE;

    -- Triage is signed with the address that the user had at the time.
    FOR address IN SELECT email FROM users WHERE id = person
                   UNION SELECT user_email FROM audit_log WHERE user_id = person AND user_email <> '' LOOP
        UPDATE dismissals SET decider = nobody
        WHERE decider = address AND finding_id IN (SELECT finding_id FROM finding_history WHERE user_id = person);
        UPDATE finding_history SET decider = nobody, notes = replace(notes, ' by ' || address, ' by ' || nobody)
        WHERE decider = address AND user_id = person;
        UPDATE reports SET joined_because = replace(joined_because, ' by ' || address, ' by ' || nobody)
        WHERE right(joined_because, length(' by ' || address)) = ' by ' || address;
    END LOOP;

    DELETE FROM ledger_reports r
    WHERE user_id = person AND NOT EXISTS (SELECT FROM deliveries WHERE report_id = r.id AND user_id <> person);
    UPDATE sends SET sender_name = nobody, sender_email = '' WHERE user_id = person;
    UPDATE report_comments SET author_name = nobody WHERE user_id = person;

    DELETE FROM agents a WHERE user_id = person AND NOT EXISTS (SELECT FROM agent_entries WHERE agent_id = a.id);
    UPDATE agents SET name = 'Agent of a deleted user', hook_key = NULL, archived_at = coalesce(archived_at, now())
    WHERE user_id = person AND NOT auditor;

    -- In one statement, so that the cascades run, and the other foreign keys find the tombstone.
    WITH account AS (DELETE FROM users WHERE id = person RETURNING id, number)
    INSERT INTO users (id, number, name, email, disabled, deleted_at)
    SELECT id, number, nobody, '', true, clock_timestamp() FROM account;
END $$;

-- What was paid stays with the workspace. An attempt has no project once that is deleted.
ALTER TABLE attempts
    ALTER project_id DROP NOT NULL,
    DROP CONSTRAINT attempts_project_id_workspace_id_fkey,
    DROP CONSTRAINT attempts_slice_id_workspace_id_fkey,
    ADD FOREIGN KEY (project_id, workspace_id) REFERENCES projects (id, workspace_id),
    ADD FOREIGN KEY (slice_id, workspace_id) REFERENCES slices (id, workspace_id),
    ADD FOREIGN KEY (workspace_id) REFERENCES workspaces ON DELETE CASCADE;

CREATE FUNCTION keep_hours_and_spend() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (SELECT FROM workspaces WHERE id = OLD.workspace_id) THEN  -- unless it is being deleted too
        UPDATE work_entries SET project_uid = NULL, finding_id = NULL
        WHERE workspace_id = OLD.workspace_id AND project_uid = OLD.uid;
        -- A runner's output and messages can quote the code.
        UPDATE attempts SET project_id = NULL, root_id = NULL, slice_id = NULL, raw_output = NULL, message = NULL
        WHERE project_id = OLD.id;
    END IF;
    RETURN OLD;
END $$;
CREATE TRIGGER keep_hours_and_spend BEFORE DELETE ON projects FOR EACH ROW EXECUTE FUNCTION keep_hours_and_spend();

UPDATE work_entries SET finding_id = NULL WHERE project_uid IS NULL AND finding_id IS NOT NULL;

-- The report has work whose project was already deleted, so `project_uids` cannot say who may receive it.
ALTER TABLE ledger_reports ADD covers_deleted_project boolean NOT NULL DEFAULT false;

-- An edit can move a report to other workspaces, so each version keeps those that it covers.
ALTER TABLE report_versions ADD workspace_ids text[] NOT NULL DEFAULT '{}';
UPDATE report_versions v SET workspace_ids = CASE
    WHEN v.version = r.version THEN r.workspace_ids
    ELSE coalesce(
        regexp_match(split_part(markdown, E'\n---\n', 1), E'\n  workspaceIds:\n    - "?([^"\n]+)'),
        ARRAY(SELECT unnest(r.workspace_ids) UNION SELECT workspace_id FROM members WHERE user_id = r.user_id))
    END
FROM ledger_reports r WHERE r.id = v.report_id;

-- The admins of each workspace that a link covers see and revoke it, though they may not be readers of its report.
ALTER TABLE report_shares ADD workspace_ids text[] NOT NULL DEFAULT '{}', ADD report_name text NOT NULL DEFAULT '';
UPDATE report_shares s SET workspace_ids = v.workspace_ids, report_name = v.name
FROM report_versions v WHERE v.id = s.version_id;

CREATE FUNCTION my_administered_workspaces() RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT workspace_id FROM members WHERE user_id = my_user() AND role <> 'member');

CREATE POLICY admins_read ON report_shares FOR SELECT USING (workspace_ids && (SELECT my_administered_workspaces()));
CREATE POLICY admins_revoke ON report_shares FOR UPDATE USING (workspace_ids && (SELECT my_administered_workspaces()))
WITH CHECK (revoked_at IS NOT NULL);

-- A link lasts only while its maker is enabled, and a member of every workspace that it covers.
CREATE FUNCTION end_links_of(maker text) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
    UPDATE report_shares SET revoked_at = now(), html = ''
    WHERE user_id = maker AND revoked_at IS NULL AND NOT workspace_ids <@ ARRAY(
        SELECT workspace_id FROM members JOIN users ON id = user_id WHERE id = maker AND NOT disabled)
$$;

CREATE FUNCTION end_links_of_member() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM end_links_of(OLD.user_id);
    RETURN NULL;
END $$;
CREATE TRIGGER end_links AFTER DELETE ON members FOR EACH ROW EXECUTE FUNCTION end_links_of_member();

CREATE FUNCTION end_links_of_user() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM end_links_of(NEW.id);
    RETURN NULL;
END $$;
CREATE TRIGGER end_links AFTER UPDATE OF disabled ON users FOR EACH ROW WHEN (NEW.disabled)
EXECUTE FUNCTION end_links_of_user();

SELECT end_links_of(id) FROM users;

-- The audit log keeps what things were called when the entry was made, since it outlives them.
ALTER TABLE audit_log ADD token_name text, ADD workspace_slug text, ADD names jsonb NOT NULL DEFAULT '{}';

-- The ids that an entry's details have under those keys, alone or in lists.
CREATE FUNCTION ids_in(details jsonb, keys text[]) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT id #>> '{}' FROM unnest(keys) key, jsonb_path_query(details -> key, 'lax $[*]') id);

-- Maps the ids in an entry's details to users' addresses and projects' names.
CREATE FUNCTION names_in(details jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_object_agg(id, name), '{}') FROM (
    SELECT id, email FROM users WHERE id = ANY (ids_in(details, '{userId, memberUserIds}')) AND email <> ''
    UNION ALL
    SELECT uid, name FROM projects WHERE uid = ANY (ids_in(details, '{projectId, projectIds, project}'))
    UNION ALL
    SELECT id::text, name FROM projects WHERE id = (details ->> 'project_id')::bigint
) named (id, name));

-- For what is gone already, the log's own entries have the names.
CREATE TEMPORARY TABLE logged_names AS
SELECT DISTINCT ON (id) id, name FROM (
    SELECT CASE split_part(action, '.', 1)
               WHEN 'user' THEN details ->> 'userId'
               WHEN 'project' THEN details ->> 'projectId'
               WHEN 'workspace' THEN workspace_id
               WHEN 'token' THEN details ->> 'id'
           END,
           CASE split_part(action, '.', 1)
               WHEN 'user' THEN details ->> 'email'
               WHEN 'token' THEN details ->> 'name'
               ELSE details ->> 'slug'
           END,
           id
    FROM audit_log) logged (id, name, entry)
WHERE id IS NOT NULL AND name IS NOT NULL ORDER BY id, entry DESC;
CREATE INDEX ON logged_names (id);

UPDATE audit_log a SET
    token_name = coalesce((SELECT name FROM tokens WHERE id = token_id AND kind <> 'session'),
                          (SELECT name FROM logged_names WHERE id = token_id)),
    workspace_slug = coalesce((SELECT slug FROM workspaces WHERE id = a.workspace_id),
                              (SELECT name FROM logged_names WHERE id = a.workspace_id)),
    names = (SELECT coalesce(jsonb_object_agg(id, name), '{}') FROM logged_names
             WHERE id = ANY (ids_in(details, '{userId, memberUserIds, projectId, projectIds, project}')))
            || names_in(details);
DROP TABLE logged_names;

-- Tells this database's backups from those of any other, a restored copy too: a backup does not carry it over.
INSERT INTO server_secrets VALUES ('database_id', new_uid()) ON CONFLICT DO NOTHING;
