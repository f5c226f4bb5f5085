-- `finding_counts` again for each bucket, category and branch, so that a list by one of them counts no findings.
CREATE TABLE label_counts (
    project_id bigint,
    label bigint,
    workspace_id text,
    profiles smallint,
    status text,
    severity smallint,
    findings integer NOT NULL,
    PRIMARY KEY (project_id, label, workspace_id, profiles, status, severity),
    FOREIGN KEY (project_id, workspace_id) REFERENCES projects (id, workspace_id) ON DELETE CASCADE
) WITH (fillfactor = 70);
CALL workspace_table('label_counts');

-- A name can be too long for an index.
CREATE FUNCTION label_key(kind text, name text) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN hashtextextended(kind || ' ' || name, 0);

INSERT INTO label_counts
SELECT project_id, label, workspace_id, profiles, status, severity, count(*)
FROM findings, LATERAL (SELECT label_key('bucket', bucket_code)
                        UNION SELECT label_key('category', unnest(categories))
                        UNION SELECT label_key('branch', unnest(branches))) labelled (label)
WHERE profiles > 0 GROUP BY 1, 2, 3, 4, 5, 6;
