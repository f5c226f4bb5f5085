ALTER TABLE slices
    ADD whole_application boolean NOT NULL DEFAULT false,  -- it also looks for the controls that are missing
    ADD threat_model text;  -- if its model wrote one

CREATE INDEX slices_with_threat_model ON slices (project_id, id) WHERE threat_model IS NOT NULL;
