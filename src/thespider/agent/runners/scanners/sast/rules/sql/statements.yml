rules:
  - id: dynamic-statement
    weakness: sql-injection
    title: "SQL injection: a procedure builds a statement from a variable"
    severity: medium
    recommendation: Pass values with `USING` or `sp_executesql`, and quote names with `%I` or `QUOTENAME`.
    pattern-regex: (?i)^[ \t]*(?:RETURN[ \t]+QUERY[ \t]+)?EXEC(?:UTE)?(?:[ \t]+IMMEDIATE)?[ \t(]*N?'[^;]{0,1000}?'''[ \t]*(?:\|\||\+)[ \t]*(?!quote|REPLACE)@?\w

  - id: granted-to-all
    weakness: wildcard-rights
    title: Every database user, or a user from any host, gets every right
    severity: medium
    pattern-regex: (?i)^[ \t]*GRANT[ \t]+ALL(?:[ \t]+PRIVILEGES)?[ \t]+ON[ \t]+(?:(?!SCHEMA)[^;\n]{1,200}[ \t]TO[ \t]+PUBLIC\b|\*\.\*[ \t]+TO[ \t]+\S{1,100}@["']%["'])
