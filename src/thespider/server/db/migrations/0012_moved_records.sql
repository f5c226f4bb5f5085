-- While likelihoods are catching up, the reviewers whose records were renewed. Only their findings are scored again.
ALTER TABLE reviewer_records ADD moved text[] NOT NULL DEFAULT '{}';
UPDATE reviewer_records SET moved = ARRAY(SELECT json_object_keys(records)) WHERE rescored_to IS NOT NULL;
