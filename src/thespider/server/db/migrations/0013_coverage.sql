ALTER TABLE campaigns
    ADD options json,  -- RunOptions, if `run` started it
    ADD covered_at timestamptz;  -- its `finished_at` when it was last added to `branch_coverage`

-- Finds the audits that are under way, and those that the coverage lacks. These include all that are stored so far,
-- which the first reader adds.
CREATE INDEX campaigns_not_covered ON campaigns (project_id, profile, branch)
    WHERE kind = 'run' AND NOT pull_request AND (finished_at IS NULL OR covered_at IS DISTINCT FROM finished_at);

-- Of an audit of one folder, the snapshot's other files: path -> blob. NULL is unknown.
ALTER TABLE campaign_facts ADD outside json;

-- Who has reviewed each file of a branch. Only the default branch's is kept up to date.
CREATE TABLE branch_coverage (
    workspace_id text NOT NULL,
    project_id bigint NOT NULL,
    profile text NOT NULL,
    branch text NOT NULL,
    campaign_id bigint,  -- whose snapshot the files are
    whole boolean NOT NULL DEFAULT false,  -- no folder is missing from them
    files bytea,  -- path -> CoveredFile, as MessagePack
    counts json,  -- FileCounts
    groups json NOT NULL DEFAULT '[]',  -- [FileGroup]
    PRIMARY KEY (project_id, profile, branch, workspace_id),
    FOREIGN KEY (project_id, workspace_id) REFERENCES projects (id, workspace_id) ON DELETE CASCADE,
    FOREIGN KEY (campaign_id, workspace_id) REFERENCES campaigns (id, workspace_id) ON DELETE CASCADE
);
CREATE INDEX ON branch_coverage (campaign_id);
CALL workspace_table('branch_coverage');
