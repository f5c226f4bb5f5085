CREATE FUNCTION find_notes(title text) RETURNS SETOF notes AS $$
BEGIN
  -- flagged: sql.dynamic-statement
  RETURN QUERY EXECUTE 'SELECT * FROM notes WHERE title = ''' || title || '''';
  -- safe: sql.dynamic-statement
  RETURN QUERY EXECUTE 'SELECT * FROM notes WHERE title = $1' USING title;
END $$ LANGUAGE plpgsql;

-- flagged: sql.granted-to-all
GRANT ALL ON notes TO PUBLIC;
-- safe: sql.granted-to-all
GRANT SELECT ON notes TO reporter;
