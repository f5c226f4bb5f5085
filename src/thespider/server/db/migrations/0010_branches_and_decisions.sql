-- A sighting on other code than the finding's own now counts whatever the finding's status is.
ALTER TABLE sightings RENAME changed_since_dismissal TO on_other_code;

ALTER TABLE campaign_facts ADD newly_shipped text[] NOT NULL DEFAULT '{}';
ALTER TABLE campaigns ADD rewound boolean NOT NULL DEFAULT false;  -- its branch was reset to before its commit

ALTER TABLE findings
    ADD other_anchors text[] NOT NULL DEFAULT '{}',  -- of earlier versions of its code, and other branches'
    ADD decided_edits text[] NOT NULL DEFAULT '{}',  -- those of them that its dismissal covers
    ADD branch_only boolean NOT NULL DEFAULT false;  -- the default branch does not have it

DROP INDEX findings_by_priority, findings_searched_by_priority, findings_by_update, findings_by_title;

UPDATE findings f SET branch_only = true FROM projects p
WHERE p.id = f.project_id AND f.home_branch NOT IN ('', p.default_branch) AND p.default_branch <> ALL (f.branches);

CREATE INDEX findings_by_priority ON findings (project_id, severity, likelihood DESC, id)
    INCLUDE (first_campaign_id, last_campaign_id, first_seen_at, profiles, branch_only, status, labels);
CREATE INDEX findings_searched_by_priority ON findings (project_id, severity, likelihood DESC, id)
    INCLUDE (first_campaign_id, last_campaign_id, first_seen_at, profiles, branch_only, status, labels, search);
CREATE INDEX findings_by_update ON findings (project_id, updated_at, id)
    INCLUDE (likelihood, first_campaign_id, last_campaign_id, first_seen_at, severity, profiles, branch_only, status,
             labels, search);
CREATE INDEX findings_by_title ON findings (project_id, search, id)
    INCLUDE (likelihood, first_campaign_id, last_campaign_id, first_seen_at, severity, profiles, branch_only, status,
             labels);
CREATE INDEX findings_of_side_branches ON findings (project_id, home_branch) WHERE branch_only;

ALTER TABLE finding_counts ADD branch_only boolean NOT NULL DEFAULT false, DROP CONSTRAINT finding_counts_pkey,
    ADD PRIMARY KEY (project_id, workspace_id, profiles, status, severity, branch_only);
ALTER TABLE label_counts ADD branch_only boolean NOT NULL DEFAULT false, DROP CONSTRAINT label_counts_pkey,
    ADD PRIMARY KEY (project_id, kind, label, workspace_id, profiles, status, severity, branch_only);

-- The side branches' findings move to rows of their own. The labels are those of `findings/counts.py`.
WITH labelled AS (
    SELECT project_id, profiles, status, severity, kind, name, count(*) AS findings
    FROM findings f, LATERAL (
        SELECT 'bucket', bucket_code
        UNION SELECT 'arrival', (floor(extract(epoch FROM first_seen_at) / 900)::bigint * 900)::text
        UNION SELECT 'category', unnest(categories)
        UNION SELECT 'branch', unnest(branches)
        UNION SELECT CASE cardinality(models) WHEN 1 THEN 'only_reviewer' ELSE 'reviewer' END, unnest(models)
        UNION SELECT CASE WHEN confirmed THEN 'confirmed' ELSE 'dismissed' END, unnest(models)
              WHERE confirmed IS NOT NULL) labels (kind, name)
    WHERE branch_only AND profiles > 0
    GROUP BY 1, 2, 3, 4, 5, 6
), taken AS (
    UPDATE label_counts c SET findings = c.findings - l.findings FROM labelled l
    WHERE (c.project_id, c.profiles, c.status, c.severity, c.kind, c.name)
        = (l.project_id, l.profiles, l.status, l.severity, l.kind, l.name)
    RETURNING c.project_id, c.kind, c.label, c.workspace_id, c.profiles, c.status, c.severity, l.findings, c.name, true
)
INSERT INTO label_counts SELECT * FROM taken;

DELETE FROM finding_counts;
INSERT INTO finding_counts
SELECT project_id, workspace_id, profiles, status, severity, count(*), branch_only FROM findings WHERE profiles > 0
GROUP BY project_id, workspace_id, profiles, status, severity, branch_only;

CREATE OR REPLACE FUNCTION open_findings(project_id bigint, profile text) RETURNS bigint LANGUAGE sql STABLE
RETURN (SELECT coalesce(sum(findings), 0) FROM finding_counts c
        WHERE c.project_id = open_findings.project_id AND profiles & profile_bit(profile) > 0 AND NOT is_closed(status)
          AND NOT branch_only);
