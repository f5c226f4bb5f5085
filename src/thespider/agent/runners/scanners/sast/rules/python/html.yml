rules:
  - id: xss
    weakness: xss
    pattern-sanitizers:
      - patterns:
          - pattern: $ENCODE(...)
          - metavariable-regex:
              metavariable: $ENCODE
              regex: >-
                (?six)(.*\W)?(\w*(escape|sanitiz|render|serializ)\w*|clean|strip_tags|format_html\w*|template
                |quote|quote_plus|urlencode|b64encode|url_for|reverse|redirect|jsonify|dumps|execute|open|urlopen)$
        exact: true
      - pattern: Markup("...").format(...)
      # Browsers percent-encode the address.
      - pattern: request.get_full_path()
    pattern-sinks:
      # HTML is put together. That is where the value must be escaped.
      - &builds-html
        patterns:
          - pattern-either:
              - pattern: $NAME = $HTML
              - pattern: $NAME += $HTML
              - pattern: return $HTML
              - pattern: $PARTS.append($HTML)
          - metavariable-regex: &is-html
              metavariable: $HTML
              regex: >-
                (?six)\(?\s*([\w.]+\s*\+\s*)?[rfbu]{0,2}["'].{0,2000}?</?(html|body|head|title|div|span|p|a|b|i|h[1-6]|br|hr
                |ul|li|table|tr|td|pre|code|em|strong|img|form|input|textarea|option|script|center|font)[\s>/]
          - pattern-regex: '(?s)\A(?=.*?(?:</?(?:html|body|div|span|p|a|b|i|h[1-6]|br|li|td|pre|code|em|strong|img|input|option|script)[\s>/])).*'
          - focus-metavariable: $HTML
      # A reply whose type is HTML unless it names another
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $REPLY($BODY, ...)
                      - pattern: $REPLY(..., content=$BODY, ...)
                  - metavariable-regex:
                      metavariable: $REPLY
                      regex: >-
                        (?x)(\w+\.)*(HttpResponse(BadRequest|NotFound|Forbidden|ServerError)?|HTMLResponse|mark_safe
                        |SafeString|Markup)$|self\.(write|finish|wfile\.write)$
              - pattern: flask.Response($BODY, ...)
              - patterns:
                  - pattern: make_response($BODY, ...)
                  - metavariable-regex: &is-text {metavariable: $BODY, regex: '(?s)f?["'']|str\(|\w+\s*[+%]|\w+\.(format|replace)\('}
              - pattern: $REPLY(..., text=$BODY, ..., content_type="text/html", ...)
              - pattern: $REPLY(..., content=$BODY, ..., media_type="text/html", ...)
              - patterns:
                  - pattern-either:
                      - pattern: return $BODY
                      - pattern: return $BODY, $STATUS
                  - pattern-either:
                      - pattern-inside: |
                          @$APP.route(...)
                          def $VIEW(...): ...
                      - pattern-inside: |
                          @$APP.$METHOD(..., response_class=HTMLResponse, ...)
                          def $VIEW(...): ...
                      - pattern-inside: |
                          @$APP.errorhandler(...)
                          def $VIEW(...): ...
                  - metavariable-regex:
                      metavariable: $BODY
                      regex: '(?s)\(?\s*f?["'']|str\(|\w+\s*[+%]|\w+\.(format|replace)\(|request\.(args|form|values)\b|\w*(html|page)$'
          - metavariable-regex: {metavariable: $BODY, regex: '(?!\w+\s*=|\{)'}
          - pattern-regex: '(?s)\A(?=.*?(?:\.route\(|(?:Response\w*|make_response|mark_safe|SafeString|Markup)\((?!\)|status)|self\.(?:write|finish|wfile)|text/html|=HTMLResponse|errorhandler)).*'
          - pattern-not: $REPLY(..., content_type="=~/^(?!text.html)/", ...)
          - pattern-not: $REPLY(stream_with_context(...), ...)
          - pattern-not-inside: Markup(...).unescape()
          - pattern-not-inside: Markup(...).striptags()
          - pattern-not: $REPLY(..., mimetype="=~/^(?!text.html)/", ...)
          - pattern-not-inside:
              patterns:
                - pattern-either:
                    - pattern: |
                        $BODY = $HTML
                        ...
                    - pattern: |
                        $BODY += $HTML
                        ...
                - metavariable-regex: *is-html
          - focus-metavariable: $BODY

  - id: stored-xss
    weakness: unescaped-output
    title: "Cross-site scripting: stored text is put into HTML unescaped"
    recommendation: Render it through a template that escapes, or escape it for the place where it is written.
    options: {taint_assume_safe_booleans: true, taint_assume_safe_numbers: true}
    pattern-sources:
      - pattern: $ROWS.fetchall()
      - pattern: $ROWS.fetchone()
      - pattern: $ROWS.find_one(...)
      - pattern: $ROWS.all()
      - pattern: $ROWS.first()
      - pattern: $MODEL.query.get(...)
      - pattern: $MODEL.objects.get(...)
      - pattern: $MODEL.objects.filter(...)
    pattern-sanitizers:
      - patterns:
          - pattern: $ENCODE(...)
          - metavariable-regex:
              metavariable: $ENCODE
              regex: '(?is)(.*\W)?(\w*(escape|sanitiz|render)\w*|clean|format_html\w*|url_for|reverse|int|len|count)$'
        exact: true
      - pattern: $RECORD.id
      - pattern: $RECORD.pk
    pattern-sinks:
      - *builds-html

  - id: marked-safe
    weakness: unescaped-output
    title: "Cross-site scripting: a record's text is marked as safe HTML"
    patterns:
      - pattern-either:
          - pattern: mark_safe($TEXT)
          - pattern: Markup($TEXT)
      # A field that people fill in, alone or within a format string
      - metavariable-regex:
          metavariable: $TEXT
          regex: >-
            (?sx)(?!.*(escape|clean|sanitiz))(f["'].*\{)?\w+\.
            ((first_|last_|user|full_|display_)?name|title|bio|about|comment|message|body|text|content|description)($|\})

  - id: autoescape-off
    weakness: unescaped-output
    title: "Cross-site scripting: templates do not escape their values"
    confidence: high
    recommendation: Turn escaping on, and mark the few values that are trusted HTML.
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $SETUP(..., autoescape=$OFF, ...)
              - pattern: '{..., "autoescape": $OFF, ...}'
              - pattern: $ENVIRONMENT.autoescape = $OFF
          - metavariable-regex: {metavariable: $OFF, regex: '(False|None)$'}
          - focus-metavariable: $OFF
          - pattern-regex: '(?s)\A(?=.*?(?:autoescape)).*'
