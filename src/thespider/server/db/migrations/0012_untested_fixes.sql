-- Version 0.4.0 recorded a fix as verified even if refine had no test command. Its description says so.
UPDATE fixes SET status = 'proposed'
FROM fixes untested
WHERE untested.status = 'verified' AND untested.description LIKE '%No tests were run. Retested by %'
  AND fixes.status = 'verified' AND fixes.workspace_id = untested.workspace_id
  AND fixes.branch = untested.branch AND fixes.commits = untested.commits;
