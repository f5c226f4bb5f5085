rules:
  - id: xss
    weakness: xss
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Response.Write($HTML)
              - pattern: $CONTEXT.Response.Write($HTML)
              - pattern: Html.Raw($HTML)
              - pattern: new HtmlString($HTML)
              - pattern: new MvcHtmlString($HTML)
              - pattern: MvcHtmlString.Create($HTML)
              - pattern: new MarkupString($HTML)
              - pattern: $CONTENT.AppendHtml($HTML)
              - pattern: $CONTENT.SetHtmlContent($HTML)
              - pattern: $CONTROL.InnerHtml = $HTML
              - patterns:
                  - pattern-either:
                      - pattern: Content($HTML, $TYPE, ...)
                      - pattern: $RESULTS.Content($HTML, $TYPE, ...)
                      - pattern: new StringContent($HTML, $ENCODING, $TYPE)
                  - metavariable-regex: {metavariable: $TYPE, regex: '(?i).*html'}
              - patterns:
                  - pattern-either:
                      - pattern: Response.WriteAsync($HTML, ...)
                      - pattern: $CONTEXT.Response.WriteAsync($HTML, ...)
                      - pattern: new ContentResult(...) { ..., Content = $HTML, ... }
                  - pattern-inside:
                      pattern-regex: '(?s)\A.*?(text/html|Text\.Html).*'
              # Web Forms does not encode the text of a label or a literal
              - patterns:
                  - pattern: $CONTROL.Text = $HTML
                  - metavariable-regex: {metavariable: $CONTROL, regex: '(lbl|lit|ltl)[A-Z_]|\w*(Label|Literal)\d*$'}
          - focus-metavariable: $HTML
    pattern-sanitizers:
      - patterns:
          - pattern: $ENCODER.$ENCODE(...)
          - metavariable-regex: {metavariable: $ENCODE, regex: '((Html|HtmlAttribute|Url|JavaScript(String)?)?Encode|EscapeDataString|Sanitize\w*|GetSafeHtml\w*)$'}

  - id: error-details
    weakness: error-disclosure
    patterns:
      - pattern-inside: try { ... } catch ($EXCEPTION $ERROR) { ... }
      - pattern-either:
          - pattern: $ERROR.ToString()
          - pattern: $ERROR.StackTrace
      - pattern-either:
          - pattern-inside: Response.Write(...)
          - pattern-inside: $CONTEXT.Response.WriteAsync(...)
          - patterns:
              - pattern-inside: return $REPLY(...);
              - metavariable-regex: {metavariable: $REPLY, regex: '(Results\.)?(BadRequest|StatusCode|Problem|Content|Json|Ok)$'}

  - id: mass-assignment
    weakness: mass-assignment
    severity: medium
    recommendation: "List the properties that this user may set, or bind to a class that has only those."
    pattern-sources:
      - patterns:
          - pattern: $RECORDS.$LOOKUP(...)
          - metavariable-regex: {metavariable: $LOOKUP, regex: '(Find|First|Single)'}
    pattern-sinks:
      - pattern: TryUpdateModelAsync($RECORD)
      - pattern: TryUpdateModel($RECORD)
      - pattern: UpdateModel($RECORD)
