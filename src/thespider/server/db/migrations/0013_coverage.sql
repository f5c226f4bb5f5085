ALTER TABLE campaigns ADD options json;  -- RunOptions, if `run` started it
