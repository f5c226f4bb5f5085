-- What the last batch wrote into the entry. By it an import tells an edit of the file from an edit of the entry.
ALTER TABLE work_entries ADD imported_revision text;

-- So that importing a file again does not bring an entry back.
CREATE TABLE deleted_entries (
    workspace_id text REFERENCES workspaces ON DELETE CASCADE,
    user_id text REFERENCES users,
    id text,
    imported_revision text,
    PRIMARY KEY (workspace_id, user_id, id)
);
CALL workspace_table('deleted_entries');

-- A new repository may take an old one's name, and its issues start at 1 again.
ALTER TABLE github_entries ADD repository_id bigint;
UPDATE github_entries e SET repository_id = m.repository_id
FROM github_mappings m WHERE (m.repository, m.workspace_id) = (e.repository, e.workspace_id);
