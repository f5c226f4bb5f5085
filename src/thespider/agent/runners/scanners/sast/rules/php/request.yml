options:
  # A call returns clean data, as a lookup does, unless a propagator names it. A sanitizer for lookups would not do:
  # the engine skips the arguments of a sanitized call, and they may be sinks.
  taint_assume_safe_functions: true
  taint_assume_safe_booleans: true
  taint_assume_safe_numbers: true
  taint_assume_safe_indexes: true

sources:
  - pattern: $_GET
  - pattern: $_POST
  - pattern: $_REQUEST
  - pattern: $_COOKIE
  - patterns:
      - pattern: $_FILES[$NAME][$KEY]
      - metavariable-regex:
          metavariable: $KEY
          regex: .?(name|type|full_path)\b
  - patterns:
      - pattern: $_SERVER[$KEY]
      - metavariable-regex:
          metavariable: $KEY
          regex: .?(HTTP_(?!HOST)|QUERY_STRING|REQUEST_URI|PHP_SELF|PATH_INFO|PHP_AUTH_)
  - pattern: file_get_contents("php://input")
  - pattern: getallheaders()
  - patterns:
      - pattern: filter_input(...)
      - pattern-not: filter_input($TYPE, $NAME, $FILTER, ...)
  - pattern: filter_input($TYPE, $NAME, FILTER_DEFAULT, ...)
  - pattern: filter_input($TYPE, $NAME, FILTER_UNSAFE_RAW, ...)
  # Laravel, Symfony, PSR-7, CodeIgniter, CakePHP, Yii and WordPress's REST API
  - patterns:
      - pattern: $REQUEST->$METHOD(...)
      - metavariable-regex:
          metavariable: $REQUEST
          regex: (\$(req|request|\w+Request)|\$this->(request|input|getRequest\(\))|request\(\)|\\?Yii::\$app->request)$
      - metavariable-regex:
          metavariable: $METHOD
          regex: (input|get|post|query|all|only|except|json|string|str|cookie|header|route|segment|validated?|toArray|getContent|getPayload|getQueryParams?|getParsedBody|getBody|getCookieParams|getHeaderLine|getParams?|getGet|getPost|getVar|getQuery|getData|get_params?|get_json_params|get_body)$
  - patterns:
      - pattern-either:
          - pattern: $REQUEST->$BAG->get(...)
          - pattern: $REQUEST->$BAG->getString(...)
          - pattern: $REQUEST->$BAG->all(...)
      - metavariable-regex:
          metavariable: $REQUEST
          regex: (\$(req|request|\w+Request)|\$this->(request|getRequest\(\))|request\(\))$
      - metavariable-regex:
          metavariable: $BAG
          regex: (query|request|cookies|headers)$
  # Laravel reads an unknown property from the input.
  - exact: true
    patterns:
      - pattern: $request->$FIELD
      - pattern-not-inside: $request->$FIELD(...)
      - metavariable-regex:
          metavariable: $FIELD
          regex: (?!(query|request|cookies|headers|attributes|server|files|session|user)$)
  # Any array may have this name. One that a framework passes is read by a parameter's name.
  - pattern: $request["..."]
  - pattern: request($KEY, ...)
  - patterns:
      - pattern-either:
          - pattern: Request::$METHOD(...)
          - pattern: Input::$METHOD(...)
      - metavariable-regex:
          metavariable: $METHOD
          regex: (input|get|post|query|all|only|except|cookie|header)$
  - pattern: $UPLOAD->getClientOriginalName()
  - pattern: $UPLOAD->getClientFilename()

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
            - pattern: $DATA->$METHOD
            - pattern-not-inside: $CALL(...)
  # Functions that return their argument in another form. Escapers are here, since each serves only one kind of sink.
  - from: $DATA
    to: $FUNCTION
    by-side-effect: false
    patterns:
      - pattern: $FUNCTION(..., $DATA, ...)
      - metavariable-regex:
          metavariable: $FUNCTION
          regex: >-
            (?x)\\?(
              [lr]?trim | v?sprintf | implode | explode | join | (mb_)?(substr|strto(lower|upper)) | strval | strtr
              | str_(i?replace|pad|split) | stri?str | uc(first|words) | nl2br | preg_(replace|split) | iconv
              | mb_convert_encoding | (add|strip)c?slashes | strip_tags | html\w+ | \w+_escape_string | escapeshell\w+
              | (raw)?urldecode | (base64|json|utf8)_decode | gz(inflate|uncompress|decode) | hex2bin | filter_var
              | basename | dirname | realpath | pathinfo | parse_url | \w+_path | path_join
              | array_(merge|values|keys|map|filter|unique|slice|pop|shift) | reset | current | end
              | wp_unslash | stripslashes_deep | sanitize_(text_field|textarea_field|url) | esc_\w+ | wp_kses\w*
              | (build|format|normalize|decode)\w*
            )$
  - from: $DATA
    to: $TARGET
    pattern: parse_str($DATA, $TARGET)

sanitizers:
  - exact: true
    pattern-either:
      - pattern: (int) $VALUE
      - pattern: (float) $VALUE
      - pattern: (bool) $VALUE
  - exact: true
    pattern-either:
      - pattern: array_map("intval", ...)
      - pattern: array_map("absint", ...)
  - exact: true
    patterns:
      - pattern: filter_var($VALUE, $FILTER, ...)
      - metavariable-regex:
          metavariable: $FILTER
          regex: \\?FILTER_(VALIDATE_(INT|FLOAT|BOOL|IP|MAC|REGEXP)|SANITIZE_NUMBER)
  - exact: true
    patterns:
      - pattern: preg_replace($PATTERN, $REPLACEMENT, ...)
      - metavariable-regex:
          metavariable: $PATTERN
          regex: .{1,3}(\[\^|\\{1,2}[WD])
  # A value that was checked for its type, or against a list or a pattern
  - by-side-effect: true
    patterns:
      - pattern-either:
          - pattern: is_numeric($VALUE)
          - pattern: is_int($VALUE)
          - pattern: ctype_digit($VALUE)
          - pattern: ctype_alnum($VALUE)
          - pattern: ctype_alpha($VALUE)
          - pattern: ctype_xdigit($VALUE)
          - pattern: in_array($VALUE, ...)
          - pattern: array_key_exists($VALUE, ...)
          - pattern: isset($ALLOWED[$VALUE])
      - focus-metavariable: $VALUE
  - by-side-effect: true
    patterns:
      - pattern: preg_match($PATTERN, $VALUE, ...)
      - metavariable-regex:
          metavariable: $PATTERN
          regex: .{1,2}(\^|\\A|\[\^)
      - focus-metavariable: $VALUE
  # Each `$_GET['name']` is a source again, so the check must cover its later uses.
  - patterns:
      - pattern-either:
          - pattern-inside: if (<... $CHECK($INPUT[$KEY], ...) ...>) { ... }
          - pattern-inside: "$CHECK($INPUT[$KEY], ...) ? $THEN : $ELSE"
      - metavariable-regex:
          metavariable: $CHECK
          regex: (is_numeric|ctype_(digit|alnum|alpha|xdigit)|in_array|array_key_exists)$
      - pattern: $INPUT[$KEY]
  # To the engine, a check after `&&` or `||` may not have run, so these name the code that it guards.
  - patterns:
      - pattern-either:
          - pattern-inside: "switch ($VALUE) { case $CHOICE: ... }"
          - patterns:
              - pattern-either:
                  - pattern-inside: if ($FIRST && $CHECK($VALUE, ...)) { ... }
                  - pattern-inside: |
                      if ($FIRST || !$CHECK($VALUE, ...)) { ... }
                      ...
              - metavariable-regex:
                  metavariable: $CHECK
                  regex: (is_numeric|ctype_(digit|alnum|alpha|xdigit)|in_array|array_key_exists)$
      - pattern: $VALUE
