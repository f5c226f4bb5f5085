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
              regex: (query|exec|prepare|multi_query|real_query|execute_query|querySingle|executeQuery|executeStatement|executeUpdate|fetch(All)?(Associative|Numeric|KeyValue)|fetchOne|fetchFirstColumn|createQuery|createNativeQuery|createCommand|get_results|get_row|get_var|get_col|whereRaw|orWhereRaw|selectRaw|orderByRaw|groupByRaw|havingRaw|fromRaw|unprepared)$
          - metavariable-regex:
              metavariable: $DB
              regex: (?i)(?!(\$(this->)?\w*(request|req|xpath|xp|ldap|ssh)|request(\(\))?|input)$)
          - focus-metavariable: $QUERY
      - patterns:
          - pattern-either:
              - pattern: DB::$METHOD($QUERY, ...)
              - pattern: DB::connection(...)->$METHOD($QUERY, ...)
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

  - id: sql-unquoted-value
    weakness: sql-injection
    title: "SQL injection: an escaped value is written without quotes"
    severity: high
    recommendation: Bind the value. Escaping protects only what stands between quotes.
    pattern-regex: |-
      (?x)\$(\w+)\s*=\s*(?:\w+_escape_string|addslashes|\$\w+->real_escape_string)\([^;]{0,100}\$_(?:GET|POST|REQUEST|COOKIE)\b
      (?:(?!\$\1\s*=|(?:is_numeric|ctype_digit)\(\$\1\b)[\s\S]){0,400}?
      \b(?:WHERE|AND|OR)\s+[\w.`]+\s*=\s*(?:"\s*\.\s*|\{)?\K\$\1\b

  - id: nosql
    weakness: nosql-injection
    # `?name[$ne]=` makes a parameter an array, and so an operator.
    pattern-sanitizers:
      - exact: true
        pattern-either:
          - pattern: (string) $VALUE
          - pattern: strval(...)
          - pattern: trim(...)
    pattern-sinks:
      - patterns:
          - pattern: $COLLECTION->$METHOD($FILTER, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (findOne(And(Update|Replace|Delete))?|(update|delete)(One|Many)|countDocuments)$
          - metavariable-regex:
              metavariable: $FILTER
              regex: (\[|array\()
          - focus-metavariable: $FILTER

  - id: command
    weakness: command-injection
    pattern-sanitizers:
      - exact: true
        pattern-either:
          - pattern: escapeshellarg(...)
          - pattern: escapeshellcmd(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: system($COMMAND, ...)
              - pattern: exec($COMMAND, ...)
              - pattern: shell_exec($COMMAND)
              - pattern: passthru($COMMAND, ...)
              - pattern: popen($COMMAND, ...)
              - pattern: proc_open($COMMAND, ...)
              - pattern: pcntl_exec($COMMAND, ...)
              - pattern: ssh2_exec($SESSION, $COMMAND, ...)
              - pattern: Process::fromShellCommandline($COMMAND, ...)
              - pattern: Process::run($COMMAND, ...)
              - pattern: Process::start($COMMAND, ...)
          - metavariable-regex:
              metavariable: $COMMAND
              regex: (?!\[|array\()
          - focus-metavariable: $COMMAND
      - pattern: "`...`"

  - id: code
    weakness: code-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE)
              - pattern: create_function($NAMES, $CODE)
          - focus-metavariable: $CODE
      # A function whose whole name the request chooses
      - patterns:
          - pattern-either:
              - pattern: call_user_func($NAME, ...)
              - pattern: call_user_func_array($NAME, ...)
          - metavariable-regex:
              metavariable: $NAME
              regex: \$[^.]*$
          - focus-metavariable: $NAME

  - id: include
    weakness: file-inclusion
    pattern-sanitizers:
      - exact: true
        pattern: basename(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: include $PATH;
              - pattern: include_once $PATH;
              - pattern: require $PATH;
              - pattern: require_once $PATH;
              - pattern: load_template($PATH, ...)
          - focus-metavariable: $PATH

  - id: template
    weakness: template-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $TWIG->createTemplate($TEXT, ...)
              - pattern: Blade::render($TEXT, ...)
              - pattern: Blade::compileString($TEXT)
              - pattern: $SMARTY->$RENDER("string:" . $TEXT, ...)
          - focus-metavariable: $TEXT

  - id: deserialization
    weakness: deserialization
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: unserialize($DATA, ...)
              - pattern: maybe_unserialize($DATA)
              - pattern: igbinary_unserialize($DATA)
              - pattern: Yaml::parse($DATA, <... Yaml::PARSE_OBJECT ...>)
          - pattern-not: unserialize($DATA, [..., "allowed_classes" => $CLASSES, ...])
          - focus-metavariable: $DATA

  - id: ldap
    weakness: ldap-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: ldap_search($LINK, $BASE, $FILTER, ...)
              - pattern: ldap_list($LINK, $BASE, $FILTER, ...)
              - pattern: ldap_read($LINK, $BASE, $FILTER, ...)
          - focus-metavariable: $FILTER

  - id: xpath
    weakness: xpath-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $DOCUMENT->xpath($EXPRESSION)
              - pattern: $xpath->query($EXPRESSION, ...)
              - pattern: $xpath->evaluate($EXPRESSION, ...)
              - pattern: $CRAWLER->filterXPath($EXPRESSION)
          - focus-metavariable: $EXPRESSION

  - id: regex
    weakness: regex-injection
    pattern-sanitizers:
      # Words that are quoted, or that the application's own method turns into a pattern
      - exact: true
        patterns:
          - pattern: array_map($CALLBACK, ...)
          - metavariable-regex:
              metavariable: $CALLBACK
              regex: (?s)\[|.*(::|preg_quote)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: preg_match($PATTERN, ...)
              - pattern: preg_match_all($PATTERN, ...)
              - pattern: preg_replace($PATTERN, ...)
              - pattern: preg_grep($PATTERN, ...)
          - focus-metavariable: $PATTERN

  - id: variables-from-request
    weakness: mass-assignment
    title: A request sets any variable
    cwe: 621
    recommendation: Read each parameter by its name.
    patterns:
      - pattern: extract($INPUT)
      - metavariable-regex:
          metavariable: $INPUT
          regex: \$(_GET|_POST|_REQUEST|_COOKIE|request->all\(\))$

  - id: mass-assignment
    weakness: mass-assignment
    patterns:
      - pattern-either:
          - pattern: $MODEL->forceFill($INPUT)
          - pattern: $MODEL->forceCreate($INPUT)
          - pattern: $MODEL::forceCreate($INPUT)
          - pattern: DB::table(...)-> ... ->update($INPUT)
          - pattern: DB::table(...)->insert($INPUT)
          - pattern: wp_update_user($INPUT)
          - pattern: wp_insert_user($INPUT)
      - metavariable-regex: &whole_request
          metavariable: $INPUT
          regex: (?s)(\$_(POST|REQUEST)|(\$request|request\(\))->((all|input|post)\(\)|except\(.*\)))$

  - id: unfiltered-fill
    weakness: mass-assignment
    title: "Mass assignment: a request sets every fillable field of a record"
    # The model's `$fillable` may be narrow enough.
    severity: medium
    confidence: low
    patterns:
      - pattern-either:
          - pattern: $MODEL::create($INPUT)
          - pattern: $MODEL->update($INPUT)
          - pattern: $MODEL->fill($INPUT)
      - metavariable-regex: *whole_request
      - metavariable-regex:
          metavariable: $MODEL
          regex: (?i).*(user|account|member|customer|profile)(\(\))?$
