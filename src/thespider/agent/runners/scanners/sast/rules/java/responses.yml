rules:
  - id: xss
    weakness: xss
    pattern-sinks:
      # A servlet's writer
      - patterns:
          - pattern-either:
              - pattern: $RESPONSE.getWriter().$WRITE(..., $HTML, ...)
              - pattern: $RESPONSE.getOutputStream().print($HTML)
              - pattern: $RESPONSE.getOutputStream().println($HTML)
              - patterns:
                  - pattern-inside: |
                      $WRITER = $RESPONSE.getWriter();
                      ...
                  - pattern-either:
                      - pattern: $WRITER.$WRITE(..., $HTML, ...)
                      - pattern: $WRITER.append(...). ... .append($HTML)
          - pattern-not-inside:
              patterns:
                - pattern: $RETURNS $METHOD(...) { $...BODY }
                - metavariable-regex: {metavariable: $...BODY, regex: '(?is).*setContentType\([^)]{0,60}(json|plain|csv|octet|event.stream)'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?(getWriter|getOutputStream\(\)\s*\.print).*'}
          - focus-metavariable: $HTML
      # A handler of Spring or JAX-RS that builds its own page
      - patterns:
          - pattern-inside: "@$MAPPING(...) $RETURNS $METHOD(...) { $...BODY }"
          - pattern-either:
              - patterns:
                  - pattern: return $HTML;
                  - metavariable-regex: {metavariable: $RETURNS, regex: 'String$'}
              - pattern: ResponseEntity.ok($HTML)
              - pattern: ResponseEntity. ... .body($HTML)
              - pattern: new ResponseEntity<>($HTML, ...)
              - pattern: Response.ok($HTML, ...)
              - pattern: Response. ... .entity($HTML)
          - metavariable-regex: {metavariable: $MAPPING, regex: '((Get|Post|Request)Mapping|GET|POST)$'}
          - metavariable-regex: {metavariable: $...BODY, regex: '(?s).*(</(html|body|div|span|p|h\d|a|b|li|td|pre|script)>|<(html|br|img)\b|TEXT_HTML|text/html)'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?(</\w|<(html|br|img)|TEXT_HTML|text/html).*'}
          - focus-metavariable: $HTML
      # Spring serves a string as HTML to a browser, unless the mapping says otherwise
      - patterns:
          - pattern-either:
              - pattern-inside: "@RestController class $CLASS { ... }"
              - pattern-inside: "@ResponseBody String $METHOD(...) { ... }"
          - pattern-inside: "@$MAPPING(...) String $METHOD(...) { ... }"
          - pattern-not-inside: "@$OTHER(..., produces = $TYPE, ...) String $METHOD(...) { ... }"
          - pattern: return $HTML;
          - metavariable-regex: {metavariable: $MAPPING, regex: '(Get|Request)Mapping$'}
          - metavariable-regex: {metavariable: $HTML, regex: '"(?!redirect:|forward:)|String\.format\('}
          - pattern-inside: {pattern-regex: '(?s)\A.*?(@RestController|@ResponseBody).*'}
          - focus-metavariable: $HTML
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern: $ENCODER.$ESCAPE(...)
              - pattern: $ESCAPE(...)
          - metavariable-regex:
              metavariable: $ESCAPE
              regex: '(escape(?!Sql)\w*|(html|javaScript)Escape\w*|encodeFor\w+|for(Html|JavaScript|Xml|Uri|Css)\w*|sanitize\w*|encodeToString|writeValueAsString|toJson)$'
      - pattern: Jsoup.clean(...)
      - pattern: java.net.URLEncoder.encode(...)
      - pattern: $TEXT.replace("<", "&lt;")

  - id: error-details
    weakness: error-disclosure
    pattern-either:
      - pattern: $ERROR.printStackTrace($RESPONSE.getWriter())
      - pattern: $ERROR.printStackTrace(new PrintStream($RESPONSE.getOutputStream()))
      - patterns:
          - pattern-inside: |
              $WRITER = $RESPONSE.getWriter();
              ...
          - pattern: $ERROR.printStackTrace($WRITER)
      - patterns:
          - pattern-either:
              - pattern: ResponseEntity. ... .body($DETAILS)
              - pattern: Response. ... .entity($DETAILS)
              - pattern: $RESPONSE.getWriter().$WRITE($DETAILS)
              - pattern: $RESPONSE.sendError($STATUS, $DETAILS)
          - metavariable-regex: {metavariable: $DETAILS, regex: '(?s).*getStackTrace'}

  - id: session-trust
    weakness: session-fixation
    title: "Request data is stored in the session unchecked"
    severity: low
    cwe: 501
    recommendation: "Check the value before storing it, since other code takes what is in the session as trusted. Keep the attribute's name constant."
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $REQUEST.getSession(...).setAttribute(..., $DATA, ...)
              - pattern: $REQUEST.getSession(...).putValue(..., $DATA, ...)
              - pattern: (HttpSession $SESSION).setAttribute(..., $DATA, ...)
              - pattern: (HttpSession $SESSION).putValue(..., $DATA, ...)
          - focus-metavariable: $DATA

  - id: mass-assignment
    weakness: mass-assignment
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: BeanUtils.populate($RECORD, $FIELDS)
              - pattern: BeanUtils.setProperty($RECORD, $FIELDS, $VALUE)
              - pattern: PropertyUtils.setProperty($RECORD, $FIELDS, $VALUE)
          - focus-metavariable: $FIELDS
