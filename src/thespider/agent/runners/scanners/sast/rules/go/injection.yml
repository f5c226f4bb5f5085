rules:
  - id: sql
    weakness: sql-injection
    pattern-sanitizers:
      # pgx.Identifier
      - exact: true
        pattern: $IDENTIFIER.Sanitize()
    pattern-sinks:
      # database/sql, sqlx, GORM and xorm
      - patterns:
          - pattern-either:
              - pattern: $DB.Query($QUERY, ...)
              - pattern: $DB.QueryRow($QUERY, ...)
              - pattern: $DB.Exec($QUERY, ...)
              - pattern: $DB.Prepare($QUERY)
              - pattern: $DB.Queryx($QUERY, ...)
              - pattern: $DB.QueryRowx($QUERY, ...)
              - pattern: $DB.MustExec($QUERY, ...)
              - pattern: $DB.NamedExec($QUERY, ...)
              - pattern: $DB.NamedQuery($QUERY, ...)
              - pattern: $DB.Raw($QUERY, ...)
              - pattern: $DB.SQL($QUERY, ...)
              - pattern: $DB.Order($QUERY)
              - pattern: $DB.OrderBy($QUERY, ...)
              - pattern: $DB.OrderExpr($QUERY, ...)
              - pattern: $DB.GroupBy($QUERY, ...)
              - pattern: $DB.Having($QUERY, ...)
              - pattern: $DB.Joins($QUERY, ...)
              - pattern: gorm.Expr($QUERY, ...)
          # A prepared statement takes values, and a request's context takes names.
          - metavariable-regex:
              metavariable: $DB
              regex: (?i)(?!([\w.]*(stmt|statement|prepared)\w*|st|c|ctx|syscall|unix)$)
          - metavariable-regex:
              metavariable: $QUERY
              regex: (?!ctx$|[\w.()]*Context\(\)$|&)
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: $DB.QueryContext($CONTEXT, $QUERY, ...)
              - pattern: $DB.QueryRowContext($CONTEXT, $QUERY, ...)
              - pattern: $DB.ExecContext($CONTEXT, $QUERY, ...)
              - pattern: $DB.PrepareContext($CONTEXT, $QUERY)
              - pattern: $DB.QueryxContext($CONTEXT, $QUERY, ...)
              - pattern: $DB.QueryRowxContext($CONTEXT, $QUERY, ...)
              - pattern: $DB.NamedExecContext($CONTEXT, $QUERY, ...)
              - pattern: $DB.GetContext($CONTEXT, $TARGET, $QUERY, ...)
              - pattern: $DB.SelectContext($CONTEXT, $TARGET, $QUERY, ...)
              - pattern: $DB.Get(&$TARGET, $QUERY, ...)
              - pattern: $DB.Select(&$TARGET, $QUERY, ...)
          - metavariable-regex:
              metavariable: $DB
              regex: (?i)(?![\w.]*(stmt|statement|prepared)\w*$)
          - focus-metavariable: $QUERY
      # pgx takes a context first.
      - patterns:
          - pattern-either:
              - pattern: $DB.Query($CONTEXT, $QUERY, ...)
              - pattern: $DB.QueryRow($CONTEXT, $QUERY, ...)
              - pattern: $DB.Exec($CONTEXT, $QUERY, ...)
          - metavariable-regex:
              metavariable: $CONTEXT
              regex: (c|ctx|context\.\w+\(\)|[\w.()]*Context\(\))$
          - metavariable-regex:
              metavariable: $DB
              regex: (?i)[\w.()]*(db|tx|conn|pool|pg|database)\w*(\(\))?$
          - focus-metavariable: $QUERY
      # These also take a struct or a map, which is bound. Only text is SQL.
      - patterns:
          - pattern-either:
              - pattern: $DB.Where($QUERY, ...)
              - pattern: $DB.Or($QUERY, ...)
              - pattern: $DB.Not($QUERY, ...)
              - pattern: $DB.Select($QUERY, ...)
              - pattern: $DB.Group($QUERY)
              - pattern: $DB.Table($QUERY, ...)
          - metavariable-regex:
              metavariable: $QUERY
              regex: (?s)(fmt\.Sprintf\(|strings\.Join\(|["`].*\+|[\w.]+ ?\+|(query|where|sql|cond|condition|clause)$)
          - focus-metavariable: $QUERY
      # GORM runs an inline condition that is not a number as SQL.
      - patterns:
          - pattern-either:
              - pattern: $DB.First(&$TARGET, $QUERY)
              - pattern: $DB.Take(&$TARGET, $QUERY)
              - pattern: $DB.Find(&$TARGET, $QUERY)
              - pattern: $DB.Delete(&$TARGET, $QUERY)
          - metavariable-regex:
              metavariable: $QUERY
              regex: (\w+$|fmt\.Sprintf\(|["`]|\w+\.(Param|Params|Query|FormValue|PathValue)\(|\w+\[")
          - focus-metavariable: $QUERY
