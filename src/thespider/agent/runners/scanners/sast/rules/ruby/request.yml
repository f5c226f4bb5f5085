options:
  # A call returns clean data, as a lookup does, unless a propagator names it. A sanitizer for lookups would not do:
  # the engine skips the arguments of a sanitized call, and they may be sinks.
  taint_assume_safe_functions: true
  taint_assume_safe_booleans: true
  taint_assume_safe_numbers: true
  taint_assume_safe_indexes: true

sources:
  # Rails, Sinatra and Grape. Services often name an options hash `params` too, and get it as a parameter.
  - patterns:
      - pattern: params
      - pattern-not-inside: |
          def $METHOD(..., params, ...)
            ...
          end
  - pattern: cookies[...]
  # Sinatra passes the parts of a route's path to its block.
  - patterns:
      - pattern-either:
          - pattern: get("=~/^.*[:*]/") do |..., $PART, ...| ... end
          - pattern: post("=~/^.*[:*]/") do |..., $PART, ...| ... end
      - focus-metavariable: $PART
  - patterns:
      - pattern: request.$FIELD
      - metavariable-regex:
          metavariable: $FIELD
          regex: (params|(query_|request_|path_)?parameters|GET|POST|body|raw_post|query_string|cookies|headers|referr?er|user_agent)$
  - patterns:
      - pattern: request.env[$KEY]
      - metavariable-regex:
          metavariable: $KEY
          regex: .?(HTTP_(?!HOST)|QUERY_STRING|PATH_INFO)
  # The engine drops a heredoc's body, so the request data in it is found as text.
  - pattern-regex: <<[~-]?([A-Z_]{1,20})\b(?=.{0,200}\n(?:(?![ \t]{0,80}\1\n).{0,400}\n){0,60}?.{0,400}#\{(?:params|cookies)\[[^\]\n]{1,60}\]\})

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
            (?xs)(::)?(
              String | Array | URI | Pathname | format | sprintf | (build|normalize|decode)_\w+
              | (URI|Addressable::URI|JSON)\.(parse|join) | (Pathname|StringIO)\.new | File\.(join|expand_path)
              | CGI\.unescape\w* | URI\.decode\w* | Base64\.\w*decode64 | Zlib::Inflate\.inflate
              | (Rails\.root|[\w.@:]*(?i:root|dir|path))\.join
            )$
  - pattern: $DATA.$EACH { |..., $ITEM, ...| ... }
    from: $DATA
    to: $ITEM
  - pattern: $TEXT << $DATA
    from: $DATA
    to: $TEXT
  - pattern: $LIST.push($DATA)
    from: $DATA
    to: $LIST

sanitizers:
  # Numbers, dates and encodings that hold no syntax
  - exact: true
    patterns:
      - pattern-either:
          - pattern: $VALUE.$METHOD
          - pattern: $VALUE.$METHOD(...)
      - metavariable-regex:
          metavariable: $METHOD
          regex: (to_[ifd]|to_date|to_time|to_datetime|size|length|count|present\?|blank\?|parameterize|presence_in|to_query|tempfile|path)$
  - exact: true
    pattern: $LIST.map(&:to_i)
  # A value that was checked against a list or a pattern
  - by-side-effect: true
    patterns:
      - pattern-either:
          - pattern: $ALLOWED.include?($VALUE)
          - pattern: $ALLOWED.exclude?($VALUE)
          - pattern: $ALLOWED.key?($VALUE)
          - pattern: $VALUE.in?(...)
          - pattern: $VALUE.match?(...)
          - pattern: $VALUE =~ $PATTERN
          - pattern: $VALUE !~ $PATTERN
      - focus-metavariable: $VALUE
  # To the engine, a check after `&&` or `||` may not have run, so these name the code that it guards.
  - patterns:
      - pattern-either:
          - pattern-inside: |
              $LEAVE if $FIRST || !$ALLOWED.include?($VALUE)
              ...
          - pattern-inside: |
              $LEAVE unless $FIRST && $ALLOWED.include?($VALUE)
              ...
          - pattern-inside: |
              if $FIRST && $ALLOWED.include?($VALUE)
                ...
              end
      - pattern: $VALUE
  # Each `params[:name]` is a source again, so the check must cover its later uses.
  - patterns:
      - pattern: params[$KEY]
      - pattern-either:
          - pattern-inside: "$ALLOWED.include?(params[$KEY]) ? $THEN : $ELSE"
          - pattern-inside: "params[$KEY].in?(...) ? $THEN : $ELSE"
          - pattern-inside: |
              if $ALLOWED.include?(params[$KEY])
                ...
              end
          - pattern-inside: |
              $LEAVE unless $ALLOWED.include?(params[$KEY])
              ...
  - pattern-regex: case (params\[:\w{1,40}\])\n[ \t]{0,40}when ["'](?:(?![ \t]{0,40}else).{0,200}\n){0,20}?.{0,200}?\K\1
