options:
  # A call returns clean data, as a lookup does, unless a propagator names it. A sanitizer for lookups would not do:
  # the engine skips the arguments of a sanitized call, and they may be sinks.
  taint_assume_safe_functions: true
  taint_assume_safe_booleans: true
  taint_assume_safe_numbers: true
  taint_assume_safe_indexes: true

sources:
  # net/http, and the same request inside gin and echo
  - patterns:
      - pattern-either:
          - pattern: "($REQUEST : *http.Request).$FIELD"
          - pattern: "($CONTEXT : *gin.Context).Request.$FIELD"
          - pattern: $CONTEXT.Request().$FIELD
      - metavariable-regex:
          metavariable: $FIELD
          regex: (Body|Header|Form|PostForm|MultipartForm|MultipartReader|RequestURI|Cookies?|Referer|UserAgent|BasicAuth)$
  - patterns:
      - pattern-either:
          - pattern: "($REQUEST : *http.Request).URL.$FIELD"
          - pattern: $CONTEXT.Request.URL.$FIELD
          - pattern: $CONTEXT.Req.URL.$FIELD
          - pattern: $CONTEXT.Request().URL.$FIELD
      - metavariable-regex:
          metavariable: $FIELD
          regex: (Query|RawQuery|Path)$
  - patterns:
      - pattern: $REQUEST.$METHOD($NAME, ...)
      - metavariable-regex:
          metavariable: $METHOD
          regex: (FormValue|PostFormValue|FormFile|PathValue|QueryParam|DefaultQuery|DefaultPostForm|PathParameter|QueryParameter)$
  # Routers
  - pattern: mux.Vars(...)
  - pattern: chi.URLParam(...)
  - pattern: "($PARAMS : httprouter.Params).ByName(...)"
  # gin, echo and fiber
  - patterns:
      - pattern-either:
          - pattern: "($CONTEXT : *gin.Context).$METHOD(...)"
          - pattern: "($CONTEXT : echo.Context).$METHOD(...)"
          - pattern: "($CONTEXT : *echo.Context).$METHOD(...)"
          - pattern: "($CONTEXT : *fiber.Ctx).$METHOD(...)"
          - pattern: "($CONTEXT : fiber.Ctx).$METHOD(...)"
      - metavariable-regex:
          metavariable: $METHOD
          regex: ((Get)?(Query|PostForm)(Array|Map|Params|String)?|Queries|Params?|FormParams|MultipartForm|Cookies?|GetHeader|GetRawData|Body|OriginalURL)$
  - pattern: "($CONTEXT : *fiber.Ctx).Get(...)"
  - pattern: "($CONTEXT : fiber.Ctx).Get(...)"
  # Structs that a framework fills
  - by-side-effect: true
    patterns:
      - pattern-either:
          - pattern: $CONTEXT.$METHOD(&$TARGET, ...)
          - pattern: $CONTEXT.$METHOD($TARGET)
      - metavariable-regex:
          metavariable: $METHOD
          regex: ((Should|Must)Bind\w*|Bind(JSON|XML|YAML|Query|Uri|Header|With)?|(Body|Query|Params)Parser)$
      - focus-metavariable: $TARGET
  - by-side-effect: true
    patterns:
      - pattern-either:
          - pattern: $CONTEXT.Bind().$FORMAT(&$TARGET)
          - pattern: $CONTEXT.Bind().$FORMAT($TARGET)
      - focus-metavariable: $TARGET
  - pattern: "($SOCKET : *websocket.Conn).ReadMessage()"

propagators:
  # A method of request data returns request data.
  - from: $DATA
    to: $FUNCTION
    by-side-effect: false
    patterns:
      - pattern: $FUNCTION(...)
      - metavariable-pattern:
          metavariable: $FUNCTION
          patterns:
            - pattern: $DATA.$METHOD
            - pattern-not-inside: $CALL(...)
  # Functions that return their argument in another form
  - from: $DATA
    to: $FUNCTION
    by-side-effect: false
    patterns:
      - pattern: $FUNCTION(..., $DATA, ...)
      - metavariable-regex:
          metavariable: $FUNCTION
          regex: >-
            (?x)(
              string | append | \[\]byte
              | fmt\.Sprint\w* | (strings|bytes|path|filepath|io|ioutil|bufio)\.\w+ | \w+\.New(Decoder|Reader)
              | url\.(Parse\w*|JoinPath|\w+Unescape) | html\.UnescapeString | cmp\.Or | http\.MaxBytesReader
              | [\w.]+\.(DecodeString|ReplaceAllString|Find(All)?String\w*)
              | ([\w.]+\.)?(?i:build|format|normalize|trim|decode|expand|join)\w*
              | (?!get|find|load|fetch|lookup|list|search|query|create|save|hash|escape|quote|sanitize|clean|safe)
                [a-z]\w*(Query|SQL|Clause|Filter|Command|Path|URL|HTML)
            )$
  - pattern: $DECODER.Decode(&$TARGET)
    from: $DECODER
    to: $TARGET
  - pattern: $DECODER.Decode(&$TARGET, $DATA)
    from: $DATA
    to: $TARGET
  - pattern: $FORMAT.Unmarshal($DATA, &$TARGET)
    from: $DATA
    to: $TARGET
  - pattern: $DECODER.Decode($TARGET)
    from: $DECODER
    to: $TARGET
  - pattern: $BUILDER.WriteString($DATA)
    from: $DATA
    to: $BUILDER

sanitizers:
  - exact: true
    patterns:
      - pattern: $VALUE.$METHOD()
      - metavariable-regex:
          metavariable: $METHOD
          regex: (Hex|Int\d*|Bool|Len|Unix|Encode)$
  # A format that writes no text
  - exact: true
    patterns:
      - pattern: fmt.Sprintf("$FORMAT", ...)
      - metavariable-regex:
          metavariable: $FORMAT
          regex: (?s)(?!.*%[-+# \d.\[\]]{0,8}[svq])
  # A value that was checked against a list or a pattern
  - by-side-effect: true
    patterns:
      - pattern-either:
          - pattern: slices.Contains($LIST, $VALUE)
          - pattern: $PATTERN.MatchString($VALUE)
          - pattern: regexp.MatchString($PATTERN, $VALUE)
          - pattern: "!$ALLOWED[$VALUE]"
          - pattern: $KNOWN, $FOUND := $ALLOWED[$VALUE]
      - focus-metavariable: $VALUE
  - by-side-effect: true
    patterns:
      - pattern: $CHECK(..., $VALUE, ...)
      - metavariable-regex:
          metavariable: $CHECK
          regex: (?i)([\w.]+\.)?(is\w*(valid|safe|allowed|local|relative|same)\w*|valid(ate)?[a-z]+)$
      - focus-metavariable: $VALUE
  # To the engine, a check after `&&` or `||` may not have run, so these name the code that it guards.
  - patterns:
      - pattern-either:
          - pattern-inside: "switch $VALUE { case ...: ... }"
          - patterns:
              - pattern-either:
                  - pattern-inside: if $FIRST && $CHECK(..., $VALUE) { ... }
                  - pattern-inside: |
                      if $FIRST || !$CHECK(..., $VALUE) { ... }
                      ...
              - metavariable-regex:
                  metavariable: $CHECK
                  regex: (?i)slices\.Contains$|([\w.]+\.)?(MatchString|is\w*(valid|safe|allowed|local|relative|same)\w*|valid(ate)?[a-z]+)$
      - pattern: $VALUE
