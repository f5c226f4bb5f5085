rules:
  - id: sql
    weakness: sql-injection
    pattern-sanitizers:
      - exact: true
        patterns:
          - pattern: $ESCAPE(...)
          - metavariable-regex:
              metavariable: $ESCAPE
              regex: \\?(\w+_escape_string|addslashes|esc_sql)$
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: mysql_query($QUERY, ...)
              - pattern: mysqli_query($LINK, $QUERY, ...)
              - pattern: mysqli_multi_query($LINK, $QUERY)
              - pattern: mysqli_real_query($LINK, $QUERY)
              - pattern: mysqli_prepare($LINK, $QUERY)
              - pattern: mysqli_execute_query($LINK, $QUERY, ...)
              - pattern: pg_query(..., $QUERY)
              - pattern: pg_query_params($LINK, $QUERY, $VALUES)
              - pattern: sqlsrv_query($LINK, $QUERY, ...)
              - pattern: oci_parse($LINK, $QUERY)
              - pattern: odbc_exec($LINK, $QUERY)
          - focus-metavariable: $QUERY
      # PDO, mysqli, SQLite3, Doctrine, WordPress and Laravel's raw fragments
      - patterns:
          - pattern-either:
              - pattern: $DB->$METHOD($QUERY, ...)
              - pattern: $DB::$METHOD($QUERY, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (query|exec|prepare|multi_query|real_query|execute_query|querySingle|executeQuery|executeStatement|executeUpdate|fetch(All)?(Associative|Numeric)|createQuery|createNativeQuery|createCommand|get_results|get_row|get_var|get_col|whereRaw|orWhereRaw|selectRaw|orderByRaw|groupByRaw|havingRaw|fromRaw|unprepared)$
          - metavariable-regex:
              metavariable: $DB
              regex: (?i)(?!(\$(this->)?\w*(request|req|xpath|xp|ldap|ssh)|request(\(\))?|input)$)
          - focus-metavariable: $QUERY
      - patterns:
          - pattern: DB::$METHOD($QUERY, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (raw|select|selectOne|scalar|insert|update|delete|statement)$
          - focus-metavariable: $QUERY
      # Doctrine's builder takes text. Laravel's takes a column and a value, or an array, and binds them.
      - patterns:
          - pattern-either:
              - pattern: $BUILDER->where($QUERY)
              - pattern: $BUILDER->andWhere($QUERY)
              - pattern: $BUILDER->orWhere($QUERY)
              - pattern: $BUILDER->having($QUERY)
          - metavariable-regex:
              metavariable: $QUERY
              regex: (["']|sprintf\()
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: $BUILDER->orderBy(..., $QUERY, ...)
              - pattern: $BUILDER->addOrderBy(..., $QUERY, ...)
          - metavariable-regex:
              metavariable: $BUILDER
              regex: (?s)(\$(qb|queryBuilder)\b|.*createQueryBuilder\()
          - focus-metavariable: $QUERY
