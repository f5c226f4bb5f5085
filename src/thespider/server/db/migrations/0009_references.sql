-- Columns that name a row of the same workspace, in tables that are written in bulk. A foreign key checks each row on
-- its own, which doubles the time of a large import; this checks each statement's distinct values. Nothing cascades:
-- the rows referred to go only with their project.
CREATE PROCEDURE refers(child regclass, parents jsonb) LANGUAGE plpgsql AS $outer$
DECLARE
    checker text := format('%I', child || '_references');
    event text;
BEGIN
    -- The plan is kept, and one made while a table was small must not scan it once it is large.
    EXECUTE format(
        'CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off
         SET plan_cache_mode = force_generic_plan SET jit = off AS $$ BEGIN %s RETURN NULL; END $$',
        checker,
        (SELECT string_agg(format(
            'IF EXISTS (SELECT FROM (SELECT DISTINCT %1$I AS id, workspace_id FROM written WHERE %1$I IS NOT NULL) w
                        WHERE (SELECT workspace_id FROM %2$I WHERE id = w.id) IS DISTINCT FROM w.workspace_id)
             THEN RAISE foreign_key_violation USING MESSAGE = %3$L; END IF;',
            key, value, format('%s.%s names no row of %s in its workspace', child, key, value)), ' ')
         FROM jsonb_each_text(parents)));
    FOREACH event IN ARRAY ARRAY['insert', 'update'] LOOP
        EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s REFERENCING NEW TABLE AS written EXECUTE FUNCTION %s()',
                       'refers_on_' || event, event, child, checker);
    END LOOP;
END $outer$;

CALL refers('slices', '{"project_id": "projects", "root_id": "campaigns", "attempt_id": "attempts",
                        "reused_from": "slices"}');
CALL refers('attempts', '{"root_id": "campaigns"}');
CALL refers('findings', '{"first_campaign_id": "campaigns", "last_campaign_id": "campaigns", "placed_by": "campaigns",
                          "merged_into": "findings"}');
CALL refers('reports', '{"finding_id": "findings", "campaign_id": "campaigns", "slice_id": "slices"}');
CALL refers('sightings', '{"finding_id": "findings", "campaign_id": "campaigns"}');
CALL refers('finding_keys', '{"finding_id": "findings", "project_id": "projects"}');
CALL refers('finding_history', '{"finding_id": "findings"}');
CALL refers('fixes', '{"finding_id": "findings"}');
CALL refers('dismissals', '{"finding_id": "findings"}');
CALL refers('verdicts', '{"finding_id": "findings"}');
CALL refers('work_entries', '{"finding_id": "findings"}');
