rules:
  - id: sql
    weakness: sql-injection
    untraced: medium
    pattern-sanitizers:
      - pattern: $TEXT.replace("'", "''")
      # Query builders bind their values. Text inside them is a sink of its own.
      - patterns:
          - pattern: $BUILD(...)
          - pattern-not: $ROWS.filter("..." % $VALUES)
          - pattern-not: $ROWS.filter("...".format(...))
          - pattern-not: $ROWS.filter(f"...")
          - metavariable-regex:
              metavariable: $BUILD
              regex: >-
                (?sx)((sa|db|sqlalchemy)\.)?(select|insert|update|delete)$
                |.*\b(where|values|filter|filter_by|order_by|limit|offset|bindparams|params|returning|options
                |with_only_columns|select_from|outerjoin|group_by|having|distinct|subquery|with_for_update
                |Identifier|Literal|quote_name|quote_ident\w*|escape_string|mogrify)$
        exact: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $DATABASE.$RUN($QUERY, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: >-
                        (?x)(executemany|executescript|execute_sql|exec_driver_sql|execute_query(_dict)?|raw
                        |fetchrow|fetchval|read_sql(_query)?|query_raw|execute_raw)$
              - patterns:
                  - pattern: $DATABASE.execute($QUERY, ...)
                  - metavariable-regex:
                      metavariable: $DATABASE
                      regex: '(?is)(self\.)?(c\w{0,3}|tx|self)$|.*(cur|con|cnx|db|sql|database|session|engine|pool|trans)'
              - patterns:
                  - pattern: $DATABASE.$RUN($QUERY, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: '(fetch(_all|_one|_val)?|query)$'}
                  - metavariable-regex: {metavariable: $QUERY, regex: '(?![A-Z][a-z]|\w+\.[A-Z]|\w*(model|cls))'}
                  - metavariable-regex: {metavariable: $DATABASE, regex: '(?i)(self\.)?_?(conn\w*|db|database|pool)$'}
              # Text that is plainly SQL, whatever takes it
              - patterns:
                  - pattern: $DATABASE.$RUN($QUERY, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: '(execute\w*|get|query|select|sql)$'}
                  - metavariable-regex:
                      metavariable: $QUERY
                      regex: '(?is)f?["'']+\s*(select\b.*\bfrom|insert\s+into|update\b.*\bset|delete\s+from)\b'
              # Before 1.3, SQLAlchemy took a string as a condition.
              - patterns:
                  - pattern: $ROWS.filter($QUERY)
                  - metavariable-regex: {metavariable: $QUERY, regex: '(?is)f?["''][^"'']*(=| like )'}
              - patterns:
                  - pattern: text($QUERY)
                  - pattern-either:
                      - pattern-inside: $ROWS.filter(...)
                      - pattern-inside: $ROWS.order_by(...)
              - pattern: sqlalchemy.text($QUERY)
              - pattern: sqlalchemy.sql.text($QUERY)
              - pattern: sqlalchemy.literal_column($QUERY)
              - pattern: sqlmodel.text($QUERY)
              - pattern: db.text($QUERY)
              - pattern: RawSQL($QUERY, ...)
              - pattern: $QUERYSET.extra(..., where=$QUERY, ...)
              - pattern: $QUERYSET.extra(..., select=$QUERY, ...)
          - pattern-regex: '(?s)\A(?=.*?(?:\.(?:exec\w*|raw|extra|fetch\w*|read_sql\w*|query\w*)\(|\.filter\(\s*f?["\x27]|(?i:select\s.{1,200}\sfrom\s)|\b(?:text|RawSQL|literal_column)\()).*'
          - focus-metavariable: $QUERY

  - id: nosql
    weakness: nosql-injection
    pattern-sanitizers:
      # Only a parsed body can hold an operator. These give text.
      - pattern: str(...)
      - patterns:
          - pattern: request.$PART
          - metavariable-regex: {metavariable: $PART, regex: '(args|form|values|GET|POST|cookies|headers)$'}
          - pattern-not-inside: json.loads(...)
          - pattern-not-inside: $FIELDS.to_dict(...)
          # Only in views and next to queries, since a function that returns this text is a source for all rules.
          - pattern-either:
              - pattern-regex: '(?s)\A(?=.*?(?:[mM]ongo|\.find(?:_one)?\()).*'
              - pattern-inside: |
                  @$APP.$ROUTE(...)
                  def $VIEW(...): ...
    pattern-sinks:
      - patterns:
          - pattern: $COLLECTION.$FIND($FILTER, ...)
          - metavariable-regex: {metavariable: $FIND, regex: '(find_one\w*|count_documents|(update|delete)_(one|many))$'}
          - pattern-either:
              - pattern: $COLLECTION.$FIND({...}, ...)
              - pattern-regex: '(?s)\A(?=.*?(?:[mM]ongo|motor|bson|\bcollection\.|\bdb\.\w+\.(?:find|update|delete)_)).*'
          - pattern-regex: '(?s)\A(?=.*?(?:\.(?:find_one|count_documents|(?:update|delete)_(?:one|many)\())).*'
          - focus-metavariable: $FILTER
      - patterns:
          - pattern: $COLLECTION.$FIND($FILTER, ...)
          - metavariable-regex: {metavariable: $FIND, regex: '(find|aggregate)$'}
          - metavariable-regex: {metavariable: $COLLECTION, regex: '(?i).*(\bdb\b|mongo|coll|\busers$)'}
          - pattern-regex: '(?s)\A(?=.*?(?:(?:db|mongo|coll|users)[^\s(]{0,40}\.(?:find|aggregate)\()).*'
          - focus-metavariable: $FILTER

  - id: nosql-script
    weakness: nosql-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: '{..., "$where": $SCRIPT, ...}'
              - pattern: $DOCUMENT.objects(__raw__=$SCRIPT)
          - pattern-regex: '(?s)\A(?=.*?(?:\$where|__raw__)).*'
          - focus-metavariable: $SCRIPT

  - id: command
    weakness: command-injection
    untraced: medium
    pattern-sanitizers:
      - pattern: shlex.quote(...)
      - pattern: shlex.join(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.system($COMMAND)
              - pattern: os.popen($COMMAND, ...)
              - pattern: subprocess.getoutput($COMMAND, ...)
              - pattern: subprocess.getstatusoutput($COMMAND, ...)
              - pattern: commands.getoutput($COMMAND)
              - pattern: subprocess.$RUN($COMMAND, ..., shell=True, ...)
              - pattern: subprocess.$RUN(..., args=$COMMAND, ..., shell=True, ...)
              - pattern: subprocess.$RUN([$SHELL, "-c", $COMMAND, ...], ...)
              - pattern: subprocess.$RUN([$COMMAND, ...], ...)
              - patterns:
                  - pattern: subprocess.$RUN($COMMAND, ...)
                  - metavariable-regex: {metavariable: $COMMAND, regex: '\w+$'}
                  - pattern-inside: "def $VIEW(..., $COMMAND: str, ...): ..."
              - pattern: subprocess.$RUN($COMMAND.split(...), ...)
              - pattern: subprocess.$RUN(shlex.split($COMMAND), ...)
              - pattern: asyncio.create_subprocess_shell($COMMAND, ...)
              - pattern: pexpect.spawn($COMMAND, ...)
              - pattern: $CLIENT.exec_command($COMMAND, ...)
          - focus-metavariable: $COMMAND

  - id: code
    weakness: code-injection
    cwe: 95
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE, ...)
              - pattern: exec($CODE, ...)
              - pattern: execfile($CODE, ...)
              - pattern: compile($CODE, $FILE, "exec", ...)
              - pattern: runpy.run_path($CODE, ...)
              - pattern: pandas.eval($CODE, ...)
          - focus-metavariable: $CODE

  - id: reflection
    weakness: code-injection
    title: Request data chooses a module or function to run
    severity: high
    cwe: 470
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: __import__($NAME, ...)
              - pattern: importlib.import_module($NAME)
              - pattern: globals()[$NAME](...)
              - pattern: getattr(os, $NAME, ...)
          - pattern-regex: '(?s)\A(?=.*?(?:__import__\(|import_module\(|globals\(\)\[|getattr\(os,)).*'
          - focus-metavariable: $NAME

  - id: template
    weakness: template-injection
    untraced: medium
    pattern-sanitizers:
      # To choose a template's file is path traversal.
      - pattern: open(...)
        exact: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: flask.render_template_string($TEMPLATE, ...)
              - pattern: render_template_string($TEMPLATE, ...)
              - pattern: jinja2.Template($TEMPLATE, ...)
              - pattern: django.template.Template($TEMPLATE, ...)
              - pattern: mako.template.Template($TEMPLATE, ...)
              - pattern: tornado.template.Template($TEMPLATE, ...)
              - pattern: bottle.template($TEMPLATE, ...)
              - pattern: bottle.SimpleTemplate($TEMPLATE, ...)
              - patterns:
                  - pattern: $ENGINE.from_string($TEMPLATE, ...)
                  - metavariable-regex: {metavariable: $ENGINE, regex: '(?is)(?!.*sandbox).*(env|engine|jinja|template)'}
          - focus-metavariable: $TEMPLATE

  - id: deserialization
    weakness: deserialization
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: pickle.loads($DATA, ...)
              - pattern: pickle.load($DATA, ...)
              - pattern: pickle.Unpickler($DATA, ...)
              - patterns:
                  - pattern: $MODULE.$LOAD($DATA, ...)
                  - metavariable-regex: {metavariable: $MODULE, regex: '(cPickle|_pickle|dill|cloudpickle|marshal|joblib)$'}
                  - metavariable-regex: {metavariable: $LOAD, regex: 'loads?$'}
              - pattern: jsonpickle.decode($DATA, ...)
              - pattern: pandas.read_pickle($DATA, ...)
              - pattern: numpy.load($DATA, ..., allow_pickle=True, ...)
              - pattern: torch.load($DATA, ..., weights_only=False, ...)
              - pattern: yaml.unsafe_load($DATA)
              - pattern: yaml.full_load($DATA)
              - pattern: yaml.load($DATA)
              - pattern: yaml.load_all($DATA)
              - patterns:
                  - pattern-either:
                      - pattern: yaml.load($DATA, $LOADER)
                      - pattern: yaml.load($DATA, Loader=$LOADER)
                      - pattern: yaml.load_all($DATA, Loader=$LOADER)
                  - metavariable-regex: {metavariable: $LOADER, regex: '(yaml\.)?C?(Unsafe|Full)?Loader$'}
          - pattern-regex: '(?s)\A(?=.*?(?:ickle|dill|marshal|joblib|torch\.load|yaml)).*'
          - focus-metavariable: $DATA

  - id: xpath
    weakness: xpath-injection
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $TREE.xpath($EXPRESSION, ...)
              - pattern: lxml.etree.XPath($EXPRESSION, ...)
              - patterns:
                  - pattern: $TREE.$FIND($EXPRESSION)
                  - metavariable-regex: {metavariable: $FIND, regex: '(findall|findtext|iterfind|find)$'}
                  - metavariable-regex: {metavariable: $TREE, regex: '(?i)\w*(tree|root|xml|node|doc)$'}
                  - pattern-regex: '(?s)\A(?=.*?(?:etree|ElementTree)).*'
          - focus-metavariable: $EXPRESSION

  - id: ldap
    weakness: ldap-injection
    untraced: medium
    pattern-sanitizers:
      - pattern: escape_filter_chars(...)
      - pattern: $MODULE.escape_filter_chars(...)
      - pattern: ldap.filter.filter_format(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $CONNECTION.search_s($BASE, $SCOPE, $FILTER, ...)
              - pattern: $CONNECTION.search_ext_s($BASE, $SCOPE, $FILTER, ...)
              - pattern: $CONNECTION.search(..., search_filter=$FILTER, ...)
              - pattern: $CONNECTION.search($BASE, $FILTER, ..., attributes=$ATTRIBUTES, ...)
          - focus-metavariable: $FILTER

  - id: regex
    weakness: regex-injection
    pattern-sanitizers:
      - pattern: re.escape(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: re.compile($PATTERN, ...)
              - pattern: re.search($PATTERN, ...)
              - pattern: re.match($PATTERN, ...)
              - pattern: re.findall($PATTERN, ...)
              - pattern: re.sub($PATTERN, ...)
          - pattern-regex: '(?s)\A(?=.*?(?:\bre\.(?:compile|search|match|findall|sub)\((?!\s*r?["\x27]))).*'
          - focus-metavariable: $PATTERN

  # The frameworks refuse line breaks in headers. The standard library's server does not.
  - id: header
    weakness: header-injection
    pattern-sanitizers:
      - pattern: urllib.parse.quote(...)
    pattern-sinks:
      - patterns:
          - pattern: self.send_header($NAME, $VALUE)
          - focus-metavariable: $VALUE

  - id: unbounded-size
    weakness: regex-injection
    title: A request chooses how much memory or time is used
    cwe: 400
    recommendation: Set an upper limit for the number.
    pattern-sources:
      - pattern-regex: '\b(?:int|float)\((?:request\.(?:args|form|values|json|GET|POST|query\w*)|params|self\.get_argument)\b[^()\n]*(?:\([^()\n]*\))?\)'
      - pattern-regex: '\brequest\.(?:args|form|values)\.get\([^()\n]*type=int[^()\n]*\)'
    pattern-sanitizers:
      - pattern: min(...)
      - patterns:
          - pattern-either:
              - pattern: $NUMBER > $LIMIT
              - pattern: $NUMBER >= $LIMIT
              - pattern: $NUMBER < $LIMIT
              - pattern: $NUMBER <= $LIMIT
          - metavariable-regex: {metavariable: $LIMIT, regex: '(?![01]$)'}
          - focus-metavariable: $NUMBER
        by-side-effect: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: range($NUMBER)
              - pattern: time.sleep($NUMBER)
              - pattern: bytearray($NUMBER)
              - pattern: os.urandom($NUMBER)
              - pattern: '"..." * $NUMBER'
          - focus-metavariable: $NUMBER
