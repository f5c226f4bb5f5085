sources:
  # Flask, Quart, Django, DRF, Starlette, aiohttp, Tornado, Bottle, Falcon, Pyramid, Sanic and CherryPy
  - patterns:
      - pattern-either:
          - pattern: request.$PART
          - pattern: self.request.$PART
          - pattern: flask.request.$PART
          - pattern: bottle.request.$PART
          - pattern: cherrypy.request.$PART
          - pattern: info.context.$PART
          - patterns:
              - pattern: req.$PART
              - pattern-inside: "def $HANDLER(..., req, ...): ..."
      - metavariable-regex:
          metavariable: $PART
          regex: >-
            (?x)(args|form|forms|values|params|query|query_params|query_string|GET|POST|REQUEST|post|multipart
            |(body_|query_)?arguments|view_args|path_params|match_info|matchdict|url|rel_url|uri|path|path_info|path_qs
            |full_path|get_full_path|base_url|json|json_body|get_json|data|get_data|body|text|read|media|get_media
            |stream|bounded_stream|files|FILES|cookies|COOKIES|get_cookie|headers|get_header|META|referrer|user_agent
            |get_param|get_param_as_list|get_param_as_json)$
  # Tornado
  - patterns:
      - pattern: self.$GETTER(...)
      - metavariable-regex: {metavariable: $GETTER, regex: 'get_((query_|body_)?arguments?|cookie)$'}
  # http.server
  - patterns:
      - pattern-either:
          - pattern: self.path
          - pattern: self.headers
          - pattern: self.rfile
      - pattern-inside: "class $CLASS(..., $BASE, ...): ..."
      - metavariable-regex: {metavariable: $BASE, regex: '.*HTTPRequestHandler$'}
  # CGI, WSGI and web.py
  - pattern: cgi.FieldStorage(...)
  - pattern: web.input(...)
  - patterns:
      - pattern-either:
          - pattern: environ[$NAME]
          - pattern: environ.get($NAME, ...)
      - metavariable-regex: {metavariable: $NAME, regex: '.(QUERY_STRING|PATH_INFO|wsgi\.input|HTTP_(?!PROXY))'}
  # Forms, serializers and Flask-RESTful's parser, which check a value's type but leave text as it is
  - pattern: $FORM.cleaned_data
  - pattern: $SERIALIZER.validated_data
  - pattern: form.$FIELD.data
  - patterns:
      - pattern: $PARSER.parse_args()
      - pattern-inside: "class $CLASS(Resource): ..."
  # WebSockets
  - patterns:
      - pattern: $SOCKET.$RECEIVE()
      - metavariable-regex: {metavariable: $SOCKET, regex: '(self\.)?(websocket|ws)$'}
      - metavariable-regex: {metavariable: $RECEIVE, regex: '(recv|receive(_text|_json|_bytes|_str)?)$'}
  # The arguments of GraphQL resolvers and of message handlers
  - patterns:
      - pattern-either:
          - patterns:
              - pattern: "def $RESOLVER($ROOT, info, ..., $INPUT, ...): ..."
              - metavariable-regex: {metavariable: $RESOLVER, regex: 'resolve_|mutate|\w+_resolver$'}
          - patterns:
              - pattern: |
                  @$DECORATOR
                  def $RESOLVER(..., $INPUT, ...): ...
              - metavariable-regex:
                  metavariable: $DECORATOR
                  regex: 'strawberry\.(field|mutation)|(socketio|sio)\.(on|event)\b'
      - metavariable-regex: {metavariable: $INPUT, regex: '(?!(self|root|info|sid)$)'}
      - focus-metavariable: $INPUT

sanitizers:
  # Values that are no longer free text
  - patterns:
      - pattern: $CAST(...)
      - metavariable-regex:
          metavariable: $CAST
          regex: >-
            (?x)(\w+\.)*(int|float|bool|len|round|Decimal|UUID|ObjectId|ip_address|ip_network|strptime|fromisoformat
            |slugify|get_object_or_404|get_list_or_404|authenticate)$
    exact: true
  - pattern: $ARGUMENTS.get(..., type=int, ...)
    exact: true
  # Digests, and records that were looked up by a request value
  - patterns:
      - pattern: $OBJECT.$RESULT()
      - metavariable-regex:
          metavariable: $RESULT
          regex: '(hexdigest|fetchone|fetchall|first|first_or_404|last|all|one|one_or_none|scalars?|scalar_one\w*)$'
    exact: true
  - patterns:
      - pattern: $MANAGER.$LOOKUP(...)
      - metavariable-regex: {metavariable: $MANAGER, regex: '(\w+\.)*([A-Z]\w*\.query|objects|db\.session|db)$'}
      - metavariable-regex:
          metavariable: $LOOKUP
          regex: '(a?get|get_or_404|filter|filter_by|exclude|a?create|get_or_create|update_or_create|create_user)$'
    exact: true
  # An entry of a constant table
  - patterns:
      - pattern: $TABLE.get(...)
      - metavariable-regex: {metavariable: $TABLE, regex: '([A-Z][A-Z_]+|\w+_(map|mapping)|cache)$'}
    exact: true
  # A value that was checked against a list or a pattern
  - patterns:
      - pattern-either:
          - pattern: $CHECKED not in $ALLOWED
          - pattern: not $CHECKED.isdigit()
          - pattern: not $CHECKED.isalnum()
          - pattern: not $CHECKED.isidentifier()
          - pattern: not $PATTERN.fullmatch(..., $CHECKED)
          - pattern: not $PATTERN.match(..., $CHECKED)
      - focus-metavariable: $CHECKED
    by-side-effect: true
  - patterns:
      - pattern-either:
          - pattern-inside: "if $CHECKED in $ALLOWED: ..."
          - pattern-inside: "if $CHECKED.isdigit(): ..."
          - pattern-inside: "$CHECKED if $CHECKED in $ALLOWED else $DEFAULT"
      - pattern: $CHECKED

propagators:
  - pattern: $LIST.append($ITEM)
    from: $ITEM
    to: $LIST
  - pattern: $LIST.extend($ITEM)
    from: $ITEM
    to: $LIST

options:
  taint_assume_safe_booleans: true
  taint_assume_safe_numbers: true
  taint_assume_safe_indexes: true
