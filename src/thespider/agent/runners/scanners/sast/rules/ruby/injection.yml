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
              regex: (where|not|rewhere|having|group|joins|select|reselect|from|lock|find_by!?|exists\?|update_all|delete_by|destroy_by|sum|average|minimum|maximum)$
          - metavariable-regex:
              metavariable: $QUERY
              regex: (?s)(\[?\s*(["']|%[Q(]|<<)(?![\w.$]+["']\s*(:|=>))|(\w+_)?(sql|query|clause|cond|condition)$)
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: $MODEL.where($QUERY)
              - pattern: $MODEL.having($QUERY)
              - pattern: $MODEL.group($QUERY)
              - pattern: $MODEL.joins($QUERY)
              - pattern: $MODEL.select($QUERY)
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

  - id: sql-column
    weakness: sql-injection
    title: Request data chooses a column, or SQL before Rails 6.1
    # Since 6.1, Rails accepts only the names of columns here. Any column may still be read or sorted by.
    severity: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $MODEL.order($COLUMN)
              - pattern: $MODEL.reorder($COLUMN)
              - pattern: $MODEL.pluck($COLUMN)
          - metavariable-regex:
              metavariable: $COLUMN
              regex: (?!.*=>)(["']|params\[|@?\w+$)
          - focus-metavariable: $COLUMN

  - id: sql-quoted-value
    weakness: sql-injection
    title: A value is written between quotes in SQL, not bound
    severity: medium
    confidence: low
    paths:
      exclude: [db]
    patterns:
      - pattern-either:
          - pattern: $MODEL.where($QUERY, ...)
          - pattern: where($QUERY, ...)
          - pattern: $MODEL.find_by_sql($QUERY, ...)
          - pattern: $MODEL.execute($QUERY, ...)
      - metavariable-regex:
          metavariable: $QUERY
          regex: (?s)"[^"]*(=|(?i:like)) ?'%?#\{@?[a-z_]+(\[:\w+\]|\.(name|title|email))?\}

  - id: sql-in-scope
    weakness: sql-injection
    title: A scope writes its argument into SQL
    # Flows are not followed into scopes, so its callers are not known.
    severity: medium
    pattern-regex: |-
      (?x)\bscope[ ]:\w+,[ ]->[ ]?\((\w+)[^)\n]{0,80}\)[ ]?\{\s*[^}"]{0,200}?
      \K\b(?:where|having|not)\("[^"\n]{0,200}(?:[=<>]|(?i:like))[ ]?'?%?\#\{\1\}

  - id: nosql
    weakness: nosql-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $MODEL.for_js($CODE, ...)
              - pattern: $MODEL.$FIND("$where" => $CODE)
          - focus-metavariable: $CODE

  - id: command
    weakness: command-injection
    pattern-sanitizers:
      - exact: true
        pattern-either:
          - pattern: $WORD.shellescape
          - pattern: $WORDS.shelljoin
    pattern-sinks:
      # Only the first argument can be a shell's command, or the program.
      - patterns:
          - pattern-either:
              - pattern: system($COMMAND, ...)
              - pattern: exec($COMMAND, ...)
              - pattern: spawn($COMMAND, ...)
              - pattern: Kernel.system($COMMAND, ...)
              - pattern: Process.spawn($COMMAND, ...)
              - pattern: PTY.spawn($COMMAND, ...)
              - pattern: IO.popen($COMMAND, ...)
              - pattern: Open3.$RUN($COMMAND, ...)
              - pattern: $RUN("=~/^(.bin.)?(ba)?sh$/", "-c", $COMMAND, ...)
              # Before Ruby 4.0, a name that starts with "|" is run.
              - pattern: open($COMMAND, ...)
              - pattern: Kernel.open($COMMAND, ...)
          - metavariable-regex:
              metavariable: $COMMAND
              regex: (?![\[{*]|env$)
          - focus-metavariable: $COMMAND
      - pattern: "`...`"

  - id: code
    weakness: code-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: Kernel.eval($CODE, ...)
              - pattern: binding.eval($CODE, ...)
              - pattern: instance_eval($CODE, ...)
              - pattern: $OBJECT.instance_eval($CODE, ...)
              - pattern: $OBJECT.class_eval($CODE, ...)
              - pattern: $OBJECT.module_eval($CODE, ...)
          - focus-metavariable: $CODE

  - id: reflection
    weakness: code-injection
    title: Request data chooses a class or a method
    severity: high
    cwe: 470
    recommendation: Look the class or the method up in a fixed table.
    pattern-sanitizers:
      # A constant prefix or suffix narrows the choice to what was meant.
      - pattern-regex: '"([\w:]+#\{[^"\n]{1,200}|#\{[^"\n]{1,200}\}[\w:]+[?!=]?)"'
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $NAME.constantize
              - pattern: $NAME.safe_constantize
              - pattern: $MODULE.const_get($NAME, ...)
              - pattern: $OBJECT.send($NAME, ...)
              - pattern: $OBJECT.public_send($NAME, ...)
              - pattern: $OBJECT.__send__($NAME, ...)
              - pattern: $OBJECT.try($NAME, ...)
              - pattern: send($NAME, ...)
              - pattern: public_send($NAME, ...)
          - focus-metavariable: $NAME

  - id: template
    weakness: template-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: "render(..., inline: $TEXT, ...)"
              - pattern: "render_to_string(..., inline: $TEXT, ...)"
              - pattern: ERB.new($TEXT, ...)
              - pattern: Erubi::Engine.new($TEXT, ...)
              - pattern: Haml::Engine.new($TEXT, ...)
          - focus-metavariable: $TEXT
      # Sinatra takes a symbol as a template's name, and a string as its text.
      - patterns:
          - pattern-either:
              - pattern: erb($TEXT, ...)
              - pattern: haml($TEXT, ...)
              - pattern: slim($TEXT, ...)
          - metavariable-regex:
              metavariable: $TEXT
              regex: (?!:|.*\.to_sym$)
          - focus-metavariable: $TEXT

  - id: deserialization
    weakness: deserialization
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Marshal.load($DATA, ...)
              - pattern: Marshal.restore($DATA, ...)
              - pattern: YAML.unsafe_load($DATA, ...)
              - pattern: Psych.unsafe_load($DATA, ...)
              - pattern: YAML.load_stream($DATA, ...)
              # Safe only since Ruby 3.1
              - pattern: YAML.load($DATA)
              - pattern: Oj.load($DATA)
              - pattern: Oj.object_load($DATA, ...)
          - focus-metavariable: $DATA

  - id: ldap
    weakness: ldap-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Net::LDAP::Filter.construct($FILTER)
              - pattern: Net::LDAP::Filter.from_rfc2254($FILTER)
              - pattern: "ldap.search(..., filter: $FILTER, ...)"
          - focus-metavariable: $FILTER

  - id: xpath
    weakness: xpath-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $DOCUMENT.xpath($EXPRESSION, ...)
              - pattern: $DOCUMENT.at_xpath($EXPRESSION, ...)
              - pattern: REXML::XPath.$FIND($DOCUMENT, $EXPRESSION, ...)
          - focus-metavariable: $EXPRESSION

  - id: regex
    weakness: regex-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Regexp.new($PATTERN, ...)
              - pattern: Regexp.compile($PATTERN, ...)
          - focus-metavariable: $PATTERN

  - id: mass-assignment
    weakness: mass-assignment
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $MODEL.$WRITE($INPUT, ...)
              - pattern: |
                  def $WRITE
                    ...
                    $INPUT
                  end
          - metavariable-regex:
              metavariable: $WRITE
              regex: (new|create!?|update!?|update_attributes!?|assign_attributes|update_columns|\w+_params)$
          - metavariable-regex:
              metavariable: $INPUT
              regex: params(\.(require|fetch)\([^()]*\)|\[:\w+\])\.(permit!|to_unsafe_h(ash)?)$
          - focus-metavariable: $INPUT
      - pattern: $CONFIG.permit_all_parameters = true

  - id: privileged-field
    weakness: mass-assignment
    title: A request may set a field that grants rights
    severity: medium
    confidence: low
    paths:
      exclude: [admin]
    patterns:
      - pattern-either:
          - pattern: $INPUT.permit(..., $FIELD, ...)
          - pattern: attr_accessible(..., $FIELD, ...)
      - metavariable-regex:
          metavariable: $FIELD
          regex: :(is_)?(admin|superuser|super_admin|staff)$
