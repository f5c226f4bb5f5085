rules:
  - id: sql
    weakness: sql-injection
    pattern-sinks: &sql-calls
      - patterns:
          - pattern-either:
              # Much else has a `query`, so the name or the file must speak of a database.
              - patterns:
                  - pattern: $DATABASE.query($SQL, ...)
                  - metavariable-regex:
                      metavariable: $DATABASE
                      regex: (?is).*(db|database|datasource|sql|conn|\bcon\b|pool|client|sequelize|manager|runner|repo|\btr?x|\bpg|postgres|knex|request|\bem\b)
              - patterns:
                  - pattern: $DATABASE.query($SQL, ...)
                  - pattern-regex: (?s)\A.*?["'`]\s{0,40}(?i:select\s|insert\sinto|update\s\S{1,60}\sset|delete\sfrom).*
              - pattern: "$DATABASE.query({text: $SQL}, ...)"
              - pattern: "$DATABASE.$METHOD({sql: $SQL}, ...)"
              - pattern: $DATABASE.prepare($SQL, ...)
              - patterns:
                  - pattern: $DATABASE.$METHOD($SQL, ...)
                  - metavariable-regex:
                      metavariable: $METHOD
                      regex: (raw|literal|unsafe|(where|orWhere|andWhere|having|orderBy|groupBy|join|from)Raw|.(query|execute)RawUnsafe)$
              - patterns:
                  - pattern: $DATABASE.$METHOD($SQL, ...)
                  - metavariable-regex:
                      metavariable: $METHOD
                      regex: (execute|exec|run|all|get|each|any|one|oneOrNone|many|manyOrNone|none)(Async)?$
                  - metavariable-regex:
                      metavariable: $DATABASE
                      regex: (?i)[\w.]*(db|database|sql\w*|conn|connection|pool|\bcon|\btr?x|cassandra)(\(\))?$
              # TypeORM's query builder
              - patterns:
                  - pattern: $BUILDER.$METHOD($SQL, ...)
                  - metavariable-regex: {metavariable: $METHOD, regex: '(where|andWhere|orWhere|having)$'}
                  - metavariable-regex: {metavariable: $SQL, regex: '[`"''][^`"'']*(=|<|>|LIKE|like| IN )'}
              - patterns:
                  - pattern: $BUILDER.orderBy($SQL, ...)
                  - metavariable-regex: {metavariable: $BUILDER, regex: '(?s).*createQueryBuilder\('}
          - pattern-regex: '(?s)\A.*?(?:\.(?:query|prepare|raw|literal|unsafe|execute|\$?\w*Raw(?:Unsafe)?|(?:andW|orW|w)here|having|createQueryBuilder)[(<]|\bsql:|(?i:db|database|sql\w{0,9}|conn?|connection|pool|tr?x|cassandra)(?:\(\))?\s{0,40}\.(?:exec|run|all|get|each|any|one|many|none)).*'
          # An object is a filter, which the library binds.
          - metavariable-regex: {metavariable: $SQL, regex: '(?![{\[])'}
          - focus-metavariable: $SQL
    pattern-sanitizers:
      - pattern: $DATABASE.escape(...)
      - pattern: $DATABASE.escapeId(...)
      - pattern: $DATABASE.escapeLiteral(...)
      - pattern: $DATABASE.escapeIdentifier(...)
      - pattern: $DATABASE.format($SQL, $VALUES, ...)
      - pattern: $VALUES.map(() => "...")
      # A tagged template binds its values.
      - &tagged-template
        pattern-regex: (?:\bsql|\bSQL|\bgql|\.query)`[^`]*+`

  - id: sql-quoted-value
    weakness: sql-injection
    title: "SQL injection: a value is pasted between quotes in a query"
    severity: medium
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern-regex: (?:=|\b(?i:like)|[(,])\s?'%?\$\{(?!(?:this\.)?config\.|process\.env)(?P<VALUE>[a-z][\w.]*+)\}%?'
              - pattern-regex: (?:=|\b(?i:like)|[(,])\s?(?:'%?"|"%?')\s?\+\s?(?!(?:this\.)?config\.|process\.env)(?P<VALUE>[a-z][\w.]*+)
          - focus-metavariable: $VALUE
    pattern-sinks: *sql-calls
    pattern-sanitizers: [*tagged-template]
    paths: {exclude: ["*migrat*", "*seed*", "scripts"]}

  - id: nosql-code
    weakness: nosql-injection
    title: "NoSQL injection: request data is run as code by the database"
    severity: critical
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: "({$where: $CODE})"
              - pattern: $MODEL.$where($CODE)
          - focus-metavariable: $CODE

  - id: nosql
    weakness: nosql-injection
    pattern-sinks:
      - patterns:
          - pattern: $MODEL.$METHOD($FILTER, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (find|findOne|findOneAnd(Update|Delete|Replace|Remove)|(update|delete)(One|Many)|replaceOne|aggregate|countDocuments)$
          - pattern-regex: (?s)\A.*?\.(?:find(?:One\w*+)?|(?:update|delete|replace)(?:One|Many)|aggregate|countDocuments)\((?!\(|\w++ =>|\{\s*+where).*
          # An operator matters where it stands in for a secret, or the sender writes the whole filter.
          # An array's callback and the options of an ORM for SQL are no filters.
          - metavariable-regex:
              metavariable: $FILTER
              regex: |-
                (?six)(?!.*(=>|\bfunction\b|\bwhere\b))
                (\{.*(pass|token|secret|code\b|key\b|otp|\bpin\b|\.\.\.|req\.query)|req\.|ctx\.|JSON\.|(query|filters?|criteria|conditions?|selector)$)
          - focus-metavariable: $FILTER
    # An operator is an object, so whatever is text is harmless.
    pattern-sanitizers:
      - pattern: req.params
      - pattern: req.headers
      - pattern: request.params
      - pattern: ctx.params
      - pattern: args
      - pattern: $PARAMETERS.get($NAME)
      - pattern: String(...)
      - pattern: "`...`"
      - pattern: $LEFT + $RIGHT
      - pattern: new RegExp(...)
      - pattern: "({$eq: $VALUE})"
      - pattern: "({$regex: $VALUE})"
      - pattern: "({$in: $VALUE})"
      - patterns:
          - pattern-either:
              - pattern: $FUNCTION(...)
              - pattern: $OBJECT.$FUNCTION(...)
          - metavariable-regex:
              metavariable: $FUNCTION
              regex: (to(String|LowerCase|UpperCase)|trim|split|replace|verify\w*|saniti[sz]e\w*|validate\w*|normali[sz]e\w*|safeParse)$
      - patterns:
          - pattern: typeof $VALUE
          - focus-metavariable: $VALUE
        by-side-effect: true

  - id: nosql-operator
    weakness: nosql-injection
    title: "NoSQL injection: a field of the request can be an operator"
    severity: medium
    confidence: low
    patterns:
      - pattern: "$MODEL.$METHOD({$FIELD: req.body.$NAME}, ...)"
      - metavariable-regex: {metavariable: $METHOD, regex: '(find|findOne\w*|(update|delete)(One|Many))$'}

  - id: command
    weakness: command-injection
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $RUN($COMMAND, ...)
                      - pattern: $MODULE.$RUN($COMMAND, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: (exec(Sync|Async|Promise|P)|execaCommand(Sync)?|execFile(Sync)?|spawn(Sync)?)$
              - pattern: exec($COMMAND, ...)
              - patterns:
                  - pattern-inside: $RUN = $PROMISIFY($EXEC); ...
                  - metavariable-regex: {metavariable: $PROMISIFY, regex: '(\w+\.)?promisify$'}
                  - metavariable-regex: {metavariable: $EXEC, regex: '(.*\.)?exec$'}
                  - pattern: $RUN($COMMAND, ...)
              # A regular expression and a database have an `exec` too.
              - patterns:
                  - pattern: $MODULE.exec($COMMAND, ...)
                  - metavariable-regex: {metavariable: $MODULE, regex: '(?i)(cp|.*child_?process.*|proc|process|shell(js)?|ssh\w*)$'}
              - pattern: "spawn($PROGRAM, $COMMAND, {shell: true})"
              - pattern: "spawnSync($PROGRAM, $COMMAND, {shell: true})"
              - pattern: "execFile($PROGRAM, $COMMAND, {shell: true}, ...)"
              - pattern: "$MODULE.spawn($PROGRAM, $COMMAND, {shell: true})"
              - patterns:
                  - pattern: $RUN("$SHELL", ["-c", $COMMAND], ...)
                  - metavariable-regex: {metavariable: $RUN, regex: '.*(spawn|execFile|execa)'}
                  - metavariable-regex: {metavariable: $SHELL, regex: '.*sh$'}
          - pattern-regex: '(?s)\A.*?(?:child_process|shelljs|execa|ssh|\bexecSync\(|(?<!\.)\bexec\().*'
          - focus-metavariable: $COMMAND
    pattern-sanitizers:
      - patterns:
          - pattern: $QUOTE(...)
          - metavariable-regex: {metavariable: $QUOTE, regex: '(?i)[\w.]*(quote|escape)\w*$'}

  - id: code
    weakness: code-injection
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: eval($CODE)
              - pattern: new Function(..., $CODE)
              - pattern: Function(..., $CODE)
              - pattern: new vm.Script($CODE, ...)
              - pattern: vm.run($CODE, ...)
              - patterns:
                  - pattern-inside: $SANDBOX = new $VM(...); ...
                  - metavariable-regex: {metavariable: $VM, regex: '(Node)?VM$'}
                  - pattern: $SANDBOX.run($CODE, ...)
              - pattern: safeEval($CODE, ...)
              - patterns:
                  - pattern-either:
                      - pattern: $RUN($CODE, ...)
                      - pattern: $MODULE.$RUN($CODE, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: '(runIn(New|This)?Context|compileFunction)$'}
              - patterns:
                  - pattern: $MODULE.$RUN($CODE, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: '(eval|evaluate)$'}
                  - metavariable-regex: {metavariable: $MODULE, regex: '(math|mathjs|[pP]arser|global|globalThis)$'}
          - focus-metavariable: $CODE

  - id: module
    weakness: file-inclusion
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: require($PATH)
              - pattern: import($PATH)
          - pattern-regex: (?s)\A.*?\b(?:require|import)\((?!["'][^"'\n]*+["']\)).*
          - focus-metavariable: $PATH

  - id: template
    weakness: template-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $ENGINE.renderString($TEMPLATE, ...)
              - pattern: $ENGINE.parseAndRender($TEMPLATE, ...)
              - pattern: _.template($TEMPLATE, ...)
              - patterns:
                  - pattern: $ENGINE.$METHOD($TEMPLATE, ...)
                  - metavariable-regex: {metavariable: $METHOD, regex: '(render|compile|template)$'}
                  - metavariable-regex:
                      metavariable: $ENGINE
                      regex: (?i)(ejs|pug|jade|handlebars|hbs|swig|dot|lodash|underscore|velocity)$
              - pattern: nunjucks.compile($TEMPLATE, ...)
          - pattern-regex: '(?s)\A.*?(?:renderString|parseAndRender|(?i:_|ejs|pug|jade|handlebars|hbs|swig|dot|lodash|underscore|velocity|nunjucks)\.(?:render|compile|template)\().*'
          - focus-metavariable: $TEMPLATE

  - id: template-options
    weakness: template-injection
    title: The request chooses the template engine's options
    severity: medium
    recommendation: Pass only the fields that the template needs. Express gives the engine the same object as its options.
    pattern-regex: \bres\.render\([^,()\n]{1,99},\s?(?:\{[^{}()]{0,200}?\.\.\.)?req\.(?:query|body)\s{0,40}[,)}]

  - id: deserialization
    weakness: deserialization
    untraced: medium
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $MODULE.unserialize($DATA, ...)
              - pattern: unserialize($DATA, ...)
              - pattern: $MODULE.deepDeserialize($DATA, ...)
              - pattern: cryo.parse($DATA, ...)
              # Since its version 4, js-yaml makes functions only with a schema that has them.
              - patterns:
                  - pattern: "$YAML.load($DATA, {schema: $SCHEMA})"
                  - metavariable-regex: {metavariable: $SCHEMA, regex: '(?i).*(full|unsafe)'}
          - focus-metavariable: $DATA

  - id: xpath
    weakness: xpath-injection
    pattern-sinks:
      - patterns:
          - pattern: xpath.$METHOD($EXPRESSION, ...)
          - focus-metavariable: $EXPRESSION

  - id: ldap
    weakness: ldap-injection
    pattern-sinks:
      - patterns:
          - pattern: $CLIENT.search($BASE, $OPTIONS, ...)
          - metavariable-regex: {metavariable: $CLIENT, regex: '(?i)[\w.]*(ldap\w*|client)$'}
          - pattern-regex: (?si)\A.*?ldap.*
          - focus-metavariable: $OPTIONS
    pattern-sanitizers:
      - &escaped
        patterns:
          - pattern: $ESCAPE(...)
          - metavariable-regex: {metavariable: $ESCAPE, regex: '(?i)[\w.]*(escape|quote|saniti[sz]e)\w*$'}

  - id: regex
    weakness: regex-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: new RegExp($PATTERN, ...)
              - pattern: RegExp($PATTERN, ...)
              - pattern: "({$regex: $PATTERN})"
          - focus-metavariable: $PATTERN
    pattern-sanitizers:
      - *escaped
      - pattern: $VALUE.replace(...)

  - id: nested-quantifier
    weakness: regex-injection
    title: A regular expression can take exponential time
    recommendation: Rewrite it so that no repeated group is itself only a repeat, as in `(a+)+`.
    pattern-regex: |-
      (?x)
      (?:[=(,:!]\s?/|RegExp\(["'])(?![/*])[^/\n]{0,200}?
      (?<!\\)\((?:\?:)?
      (?:\([^()\n]{1,60}\)\?)?
      (?P<OPEN>\()?(?:\[[^\]\n]{1,80}\]|\\[wdsS]|[\w.])(?(OPEN)(?:\)[+*]|[+*]\))|[+*])
      (?:(?:\[[^\]\n]{1,80}\]|\\.|[\w.\x20-])[?*]|\.)?
      \)(?:[+*]|\{\d+,\})(?!/)  # at the very end, nothing can fail and make it go back

  - id: unbounded-size
    weakness: regex-injection
    title: The request chooses how much memory or time is used
    cwe: 400
    recommendation: Refuse a number above a fixed limit.
    pattern-sources:
      - pattern: req.query
      - pattern: req.body
      - pattern: req.params
    pattern-sanitizers:
      - pattern: Math.min(...)
      - pattern: $VALUE.length
      - patterns:
          - pattern-either:
              - pattern: $SIZE > $LIMIT
              - pattern: $SIZE >= $LIMIT
              - pattern: $SIZE < $LIMIT
              - pattern: $SIZE <= $LIMIT
          - focus-metavariable: $SIZE
        by-side-effect: true
      - pattern: await $LOOKUP(...)
    pattern-sinks:
      - patterns:
          - pattern-regex: (?s)\A(?=.*?\breq\.).*?(?:Buffer\.alloc|\bArray\(|\.repeat\().*
          - pattern-either:
              - pattern: Buffer.alloc($SIZE, ...)
              - pattern: Buffer.allocUnsafe($SIZE)
              - pattern: new Array($SIZE)
              - pattern: Array($SIZE)
              - pattern: $TEXT.repeat($SIZE)
          - focus-metavariable: $SIZE
