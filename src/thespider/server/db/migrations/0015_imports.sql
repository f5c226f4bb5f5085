-- What the last batch wrote into the entry. By it an import tells an edit of the file from an edit of the entry.
ALTER TABLE work_entries ADD imported_revision text;

-- A new repository may take an old one's name, and its issues start at 1 again.
ALTER TABLE github_entries ADD repository_id bigint;
UPDATE github_entries e SET repository_id = m.repository_id
FROM github_mappings m WHERE (m.repository, m.workspace_id) = (e.repository, e.workspace_id);
