# Every flow rule repeats these, so they are regular expressions where that is enough: those cost the engine least, and
# let it skip a file that has none.
sources:
  # Flask, Quart, Django, DRF, Starlette, aiohttp, Tornado, Bottle, Falcon, Pyramid, Sanic and CherryPy
  - pattern-regex: >-
      (?x)(?<![\w.])(?:(?:self\.|flask\.|bottle\.|cherrypy\.)?request|info\.context)\.
      (?:args|forms?|values|params|query|query_params|query_string|GET|POST|REQUEST|post|multipart
      |(?:body_|query_)?arguments|view_args|path_params|match_info|matchdict|url|rel_url|uri|path|path_info|path_qs
      |full_path|get_full_path|base_url|json|json_body|get_json|data|get_data|body|text|read|media|get_media
      |stream|files|FILES|cookies|COOKIES|get_cookie|headers|get_header|META|referrer|user_agent)\b
  - pattern-regex: '(?<![\w.])req\.(?:params|get_param(?:_as_list|_as_json)?|media|get_media|bounded_stream|GET|POST|FILES|COOKIES|query_params|args|form)\b'
  # Tornado
  - pattern-regex: '\bself\.get_(?:(?:query_|body_)?arguments?|cookie)\b'
  # http.server
  - patterns:
      - pattern-regex: '(?s)HTTPRequestHandler\b[^\n]{0,80}\):.*'
      - pattern-regex: '\bself\.(?:path|headers|rfile)\b'
  # CGI, WSGI and web.py
  - pattern-regex: '\b(?:cgi\.FieldStorage|web\.input)\b'
  - pattern-regex: >-
      (?x)(?<![\w.])environ(?:\[|\.get\()["'](?:QUERY_STRING|PATH_INFO|wsgi\.input|HTTP_(?!PROXY)\w+)["'][^()\[\]\n]{0,40}[\])]
  # Forms and serializers, which check a value's type but leave text as it is
  - pattern-regex: '\b(?:\w{1,40}\.(?:cleaned|validated)_data|form\.\w{1,40}\.data)\b'
  # Flask-RESTful's parser
  - patterns:
      - pattern-regex: '(?s)\(Resource\):.*'
      - pattern-regex: '\b\w{1,40}\.parse_args\(\)'
  # WebSockets
  - pattern-regex: '\b(?:self\.)?(?:websocket|ws)\.(?:recv|receive(?:_text|_json|_bytes|_str)?)\(\)'
  # The arguments of GraphQL resolvers and of message handlers
  - patterns:
      - pattern-either:
          - pattern: "def $RESOLVER($ROOT, info, ..., $INPUT, ...): ..."
          - pattern: |
              @strawberry.$KIND
              def $RESOLVER(..., $INPUT, ...): ...
          - pattern: |
              @socketio.on(...)
              def $RESOLVER(..., $INPUT, ...): ...
      - pattern-regex: '(?s)\A(?=.*?(?:def (?:resolve_|mutate\()|@strawberry|@socketio)).*'
      - metavariable-regex: {metavariable: $INPUT, regex: '(?!(self|root|info)$)'}
      - focus-metavariable: $INPUT
  - pattern-regex: '(?m)^([ \t]*)(?:async )?def (?:resolve_\w+|mutate)\(.*\*\*(\w+)\):(?:\n+\1[ \t].*?)+?\K\b\2(?=\[|\.get\()'

sanitizers:
  # Values that are no longer free text, and records that were looked up by a request value
  - pattern-either:
      - pattern: int(...)
      - pattern: float(...)
      - pattern: len(...)
      - pattern: uuid.UUID(...)
      - pattern: ObjectId(...)
      - pattern: ipaddress.ip_address(...)
      - pattern: get_object_or_404(...)
      - pattern: $ARGUMENTS.get(..., type=int, ...)
      - pattern: $MODEL.objects.get(...)
      - pattern: $MODEL.objects.filter(...)
      - pattern: $MODEL.objects.create(...)
      - pattern: $MODEL.query.get(...)
      - pattern: $MODEL.query.get_or_404(...)
    exact: true
  - patterns:
      - pattern: $OBJECT.$RESULT()
      - metavariable-regex:
          metavariable: $RESULT
          regex: '(hexdigest|fetchone|fetchall|first|first_or_404|all|one|one_or_none|scalars?|scalar_one\w*)$'
    exact: true
  - patterns:
      - pattern: $LOOKUP(...)
      - metavariable-regex:
          metavariable: $LOOKUP
          regex: '[\w.]*(\.(get_one|(get|find)_by_\w+)|\b(repos?|repository|crud)\.[\w.]+)$|super\(\)\.create$'
    exact: true
  - patterns:
      - pattern: $LOOKUP($ID, ...)
      - metavariable-regex: {metavariable: $LOOKUP, regex: '(\w+\.)*(get|find|load)_(?!\w*(path|file|dir|url|query|sql|command|cmd|arg|param))\w+$'}
      - metavariable-regex: {metavariable: $ID, regex: '([\w.]*[._])?(id|pk)$'}
    exact: true
  # An entry of a constant table
  - pattern-regex: '(?<![\w.])(?!GET|POST)[A-Z][A-Z_]{2,40}\.get\([^()\n]{1,99}\)'
  # A value that was checked against a list or a pattern
  - patterns:
      - pattern-either:
          - patterns:
              - pattern-either:
                  - pattern: $CHECKED not in $ALLOWED
                  - pattern: $CHECKED in $ALLOWED
              - metavariable-regex:
                  metavariable: $ALLOWED
                  regex: '[(\[{]|(?!.*(?i:block|black|deny|bann|forbid))(\w+\.)*([A-Z_]+\b|\w*(allow|valid|white|known|choices))'
          - pattern: $CHECKED.isdigit()
          - pattern: $CHECKED.isalnum()
          - pattern: $PATTERN.fullmatch(..., $CHECKED)
          - pattern: not $PATTERN.match(..., $CHECKED)
      - focus-metavariable: $CHECKED
    by-side-effect: true

propagators:
  - pattern: $LIST.append($ITEM)
    from: $ITEM
    to: $LIST
  - pattern: $LIST.extend($ITEM)
    from: $ITEM
    to: $LIST
  # The engine does not follow data through a comprehension.
  - patterns:
      - pattern-either:
          - pattern: "[$VALUE for $ITEM in $ITEMS]"
          - pattern: "($VALUE for $ITEM in $ITEMS)"
          - pattern: "[$VALUE for $ITEM in $ITEMS if $CONDITION]"
          - pattern: "($VALUE for $ITEM in $ITEMS if $CONDITION)"
          - pattern: "{$VALUE for $ITEM in $ITEMS}"
      - metavariable-regex: {metavariable: $VALUE, regex: '(?s)(?!["''][^"'']*["'']$|.*(\b(int|float|len)|(?<!un)(escape|quote\w*)|basename|secure_\w+)\()'}
    from: $ITEMS
    to: $VALUE
    by-side-effect: false

options:
  taint_assume_safe_booleans: true
  taint_assume_safe_numbers: true
  taint_assume_safe_indexes: true
