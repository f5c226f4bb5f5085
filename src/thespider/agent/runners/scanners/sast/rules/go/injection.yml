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
      # A statement that is put together in a builder. The engine does not follow data into an earlier argument.
      - patterns:
          - pattern: fmt.Fprintf(&$BUILDER, "$FORMAT", ..., $QUERY, ...)
          - metavariable-regex:
              metavariable: $FORMAT
              regex: (?s)(?!.*%d).*\b(WHERE|AND|ORDER BY) .*%[sv]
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

  - id: sql-quoted-value
    weakness: sql-injection
    title: A value is written between quotes in SQL, not bound
    severity: medium
    confidence: low
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $DB.$METHOD(..., fmt.Sprintf($TEXT, ...), ...)
              - pattern: $DB.$METHOD(..., $TEXT + $VALUE + "'", ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (Query|Exec|Prepare|Raw|Where)
          - metavariable-regex:
              metavariable: $TEXT
              regex: (?is).*(=|like) ?'%{0,2}(%[sv]|"$)

  - id: nosql
    weakness: nosql-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: 'bson.M{..., "$where": $QUERY, ...}'
              - pattern: bson.UnmarshalExtJSON($QUERY, ...)
          - focus-metavariable: $QUERY
      # A string cannot be an operator, but a filter that was decoded whole can hold one.
      - patterns:
          - pattern-inside: |
              var $FILTER bson.M
              ...
          - pattern: $COLLECTION.$METHOD($CONTEXT, $FILTER, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (Find(One\w*)?|(Update|Delete)(One|Many)|CountDocuments)$
          - focus-metavariable: $FILTER

  - id: command
    weakness: command-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: exec.Command($COMMAND, ...)
              - pattern: exec.CommandContext($CONTEXT, $COMMAND, ...)
              - pattern: syscall.Exec($COMMAND, ...)
              - pattern: os.StartProcess($COMMAND, ...)
          - focus-metavariable: $COMMAND
      - patterns:
          - pattern-either:
              - pattern: exec.Command($SHELL, ..., "$OPTION", $COMMAND, ...)
              - pattern: exec.CommandContext($CONTEXT, $SHELL, ..., "$OPTION", $COMMAND, ...)
          - metavariable-regex:
              metavariable: $SHELL
              regex: (?i).*(\b(ba|z|da)?sh|shell|cmd|pwsh|python3?)(\.exe)?"?$
          - metavariable-regex:
              metavariable: $OPTION
              regex: (?i)(-[a-z]?c|/c|-command)$
          - focus-metavariable: $COMMAND
      - patterns:
          - pattern-inside: |
              $COMMAND := []string{"-c", ...}
              ...
          - pattern: exec.Command("=~/^(.bin.)?(ba)?sh$/", $COMMAND...)
          - focus-metavariable: $COMMAND

  - id: code
    weakness: code-injection
    # These interpreters reach only what the application hands them.
    severity: high
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $INTERPRETER.RunString($CODE)
              - pattern: $INTERPRETER.DoString($CODE)
              - pattern: otto.New().Run($CODE)
              - pattern: interp.New(...).Eval($CODE)
          - focus-metavariable: $CODE

  - id: template
    weakness: template-injection
    severity: high
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: template.New(...). ... .Parse($TEXT)
              - patterns:
                  - pattern-inside: |
                      $TEMPLATE := template.New(...)
                      ...
                  - pattern: $TEMPLATE.Parse($TEXT)
              - pattern: pongo2.FromString($TEXT)
          - focus-metavariable: $TEXT

  - id: ldap
    weakness: ldap-injection
    pattern-sinks:
      - patterns:
          - pattern: ldap.NewSearchRequest($BASE, $SCOPE, $ALIASES, $SIZE, $TIME, $TYPES, $FILTER, ...)
          - focus-metavariable: $FILTER

  - id: xpath
    weakness: xpath-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: xmlquery.$FIND($DOCUMENT, $EXPRESSION)
              - pattern: xpath.Compile($EXPRESSION)
              - pattern: xmlpath.MustCompile($EXPRESSION)
          - focus-metavariable: $EXPRESSION
