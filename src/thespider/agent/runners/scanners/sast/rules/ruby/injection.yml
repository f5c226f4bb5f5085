rules:
  - id: sql
    weakness: sql-injection
    pattern-sanitizers:
      # In an array, only the first element is SQL.
      - exact: true
        patterns:
          - pattern: "[$TEXT, $VALUE, ...]"
          - metavariable-regex:
              metavariable: $TEXT
              regex: (?s)["'](?!.*#\{)
    pattern-sinks:
      # These take SQL as it is.
      - patterns:
          - pattern-either:
              - pattern: $MODEL.find_by_sql($QUERY, ...)
              - pattern: $MODEL.count_by_sql($QUERY)
              - pattern: $MODEL.exec_query($QUERY, ...)
              - pattern: $MODEL.exec_params($QUERY, ...)
              - pattern: $MODEL.select_all($QUERY, ...)
              - pattern: $MODEL.select_rows($QUERY, ...)
              - pattern: $MODEL.select_one($QUERY, ...)
              - pattern: $MODEL.select_value($QUERY, ...)
              - pattern: $MODEL.select_values($QUERY, ...)
              - pattern: $MODEL.with_sql($QUERY, ...)
              - pattern: Arel.sql($QUERY, ...)
              - pattern: Sequel.lit($QUERY, ...)
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: $DB.execute($QUERY, ...)
              - pattern: $DB.exec($QUERY, ...)
              - pattern: $DB.query($QUERY, ...)
              - pattern: $DB.prepare($QUERY)
              - pattern: $DB.run($QUERY)
              - pattern: $DB.get_first_row($QUERY, ...)
          - metavariable-regex:
              metavariable: $DB
              regex: (?i)[\w.:@$]*(db|database|conn|connection|mysql|pg)$
          - focus-metavariable: $QUERY
      # These also take a hash, which is bound. Only text is SQL.
      - patterns:
          - pattern-either:
              - pattern: $MODEL.$METHOD($QUERY, ...)
              - pattern: $METHOD($QUERY, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (where|not|rewhere|having|order|reorder|group|joins|select|reselect|pluck|from|lock|find_by!?|exists\?|update_all|delete_by|destroy_by|sum|average|minimum|maximum)$
          - metavariable-regex:
              metavariable: $QUERY
              regex: (?s)(\[?\s*(["']|%[Q(]|<<)(?![\w.]+["']\s*(:|=>))|(\w+_)?(sql|query|clause)$)
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: $MODEL.where($QUERY)
              - pattern: $MODEL.having($QUERY)
              - pattern: $MODEL.order($QUERY)
              - pattern: $MODEL.reorder($QUERY)
              - pattern: $MODEL.group($QUERY)
              - pattern: $MODEL.joins($QUERY)
              - pattern: $MODEL.select($QUERY)
              - pattern: $MODEL.pluck($QUERY)
              - pattern: $MODEL.from($QUERY)
              - pattern: $MODEL.find_by($QUERY)
              - pattern: $MODEL.update_all($QUERY)
              - pattern: $MODEL.delete_by($QUERY)
              - pattern: $MODEL.destroy_by($QUERY)
              - pattern: $MODEL.sum($QUERY)
              - pattern: $MODEL.calculate($OPERATION, $QUERY)
          - metavariable-regex:
              metavariable: $QUERY
              regex: params\[
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: DB[$QUERY, ...]
              - pattern: DB.fetch($QUERY, ...)
          - focus-metavariable: $QUERY
