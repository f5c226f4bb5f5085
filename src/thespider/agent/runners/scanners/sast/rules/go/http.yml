rules:
  - id: ssrf
    weakness: ssrf
    # What follows the start of the path or the query cannot change the host.
    pattern-sanitizers: &after_the_host
      - patterns:
          - pattern: $START + $REST
          - metavariable-regex:
              metavariable: $START
              regex: (?s)("https?://[^/"]+/|"/[^/"]|.*\+\s*"[/?]|.*\?)
          - focus-metavariable: $REST
      - patterns:
          - pattern: fmt.Sprintf("$FORMAT", ...)
          - metavariable-regex:
              metavariable: $FORMAT
              regex: (https?://[^/%]+/|/[^/%])
      - patterns:
          - pattern: fmt.Sprintf("$FORMAT", $BASE, ..., $REST, ...)
          - metavariable-regex:
              metavariable: $FORMAT
              regex: (https?://)?%[sv](:%?\w+)?[/?]
          - focus-metavariable: $REST
      - patterns:
          - pattern: url.JoinPath($BASE, ..., $REST, ...)
          - focus-metavariable: $REST
      - pattern: $REQUEST.URL.Path
      - pattern: $REQUEST.URL.RawQuery
      - pattern: $REQUEST.RequestURI
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: http.Get($URL)
              - pattern: http.Head($URL)
              - pattern: http.Post($URL, ...)
              - pattern: http.PostForm($URL, ...)
              - pattern: http.NewRequest($METHOD, $URL, ...)
              - pattern: http.NewRequestWithContext($CONTEXT, $METHOD, $URL, ...)
              - pattern: http.DefaultClient.$SEND($URL, ...)
              - pattern: "($CLIENT : *http.Client).Get($URL)"
              - pattern: "($CLIENT : http.Client).Get($URL)"
              - pattern: "($CLIENT : *http.Client).Post($URL, ...)"
              - pattern: "($CLIENT : http.Client).Post($URL, ...)"
              - pattern: client.Post($URL, $TYPE, $BODY)
              - pattern: httputil.NewSingleHostReverseProxy($URL)
              - pattern: net.Dial($NETWORK, $URL)
              - pattern: net.DialTimeout($NETWORK, $URL, ...)
              - pattern: $CLIENT.R().Get($URL)
              - pattern: $CLIENT.R().Post($URL)
          # The file's dialer looks at each address before it connects.
          - pattern-not-regex: (?s)\A(?=.*\b(?:Control|ControlContext|DialContext) ?[:=])(?=.*(?i:private|loopback|public|global)\w*\().*
          - focus-metavariable: $URL

  - id: redirect
    weakness: open-redirect
    pattern-sanitizers: *after_the_host
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: http.Redirect($WRITER, $REQUEST, $URL, $STATUS)
              - pattern: $CONTEXT.Redirect($STATUS, $URL)
              - pattern: $CONTEXT.Redirect($URL)
              - pattern: "($CONTEXT : *fiber.Ctx).Redirect($URL, ...)"
              - pattern: $CONTEXT.Redirect().To($URL)
              - pattern: $WRITER.Header().Set("Location", $URL)
          # Going back to the referring page gives an attacker nothing.
          - metavariable-regex:
              metavariable: $URL
              regex: (?!.*Referer)
          - focus-metavariable: $URL

  - id: xss
    weakness: xss
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: template.HTML($HTML)
              - pattern: template.HTMLAttr($HTML)
              - pattern: template.JS($HTML)
              - pattern: templ.Raw($HTML)
              - pattern: "($CONTEXT : echo.Context).HTML($STATUS, $HTML)"
              - pattern: $CONTEXT.Data($STATUS, "=~/text.html/", $HTML)
              - pattern: $CONTEXT.Type("html").SendString($HTML)
          - focus-metavariable: $HTML
      - patterns:
          - pattern-inside: |
              $CONTEXT.Header("Content-Type", "=~/^text.html/")
              ...
          - pattern: $CONTEXT.String($STATUS, ..., $HTML, ...)
          - focus-metavariable: $HTML
      # Without a content type, net/http guesses one from the body.
      - patterns:
          - pattern-either:
              - pattern: "($WRITER : http.ResponseWriter).Write($HTML)"
              - pattern: "fmt.Fprintf(($WRITER : http.ResponseWriter), ..., $HTML, ...)"
              - pattern: "fmt.Fprint(($WRITER : http.ResponseWriter), ..., $HTML, ...)"
              - pattern: "fmt.Fprintln(($WRITER : http.ResponseWriter), ..., $HTML, ...)"
              - pattern: "io.WriteString(($WRITER : http.ResponseWriter), $HTML)"
              - pattern: "($CONTEXT : *gin.Context).Writer.WriteString($HTML)"
              - pattern: "($CONTEXT : *gin.Context).Writer.Write($HTML)"
          - pattern-not-inside: |
              $ANY.Header().$SET("Content-Type", "=~/^(?!text.html)/")
              ...
          - focus-metavariable: $HTML

  - id: unescaped-html
    weakness: unescaped-output
    confidence: low
    patterns:
      - pattern: template.HTML($HTML)
      - metavariable-regex:
          metavariable: $HTML
          regex: (?s)(?!.*(?i:escape|sanitiz))(fmt\.Sprintf\(.*<.*%[sv]|["`].*<.*["`]\s*\+\s*\w)

  - id: text-template
    weakness: unescaped-output
    title: "Cross-site scripting: a page is rendered with text/template, which does not escape"
    recommendation: Import `html/template`, which has the same interface.
    patterns:
      - pattern-regex: (?s)\n(import)?[ \t]+"text/template".*
      - pattern-either:
          - pattern: "$TEMPLATE.Execute(($WRITER : http.ResponseWriter), $DATA)"
          - pattern: "$TEMPLATE.ExecuteTemplate(($WRITER : http.ResponseWriter), $NAME, $DATA)"
      - pattern-not: $TEMPLATE.$EXECUTE(..., nil)
      - pattern-not-inside: |
          $ANY.Header().$SET("Content-Type", "=~/^(?!text.html)/")
          ...

  - id: cors
    weakness: cors
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $HEADERS.$SET("Access-Control-Allow-Origin", $REQUEST.Header.Get("Origin"))
              - pattern: $HEADERS.$SET("Access-Control-Allow-Origin", $CONTEXT.GetHeader("Origin"))
          - pattern-not-inside: if $CHECK(...) { ... }
      - patterns:
          - pattern-inside: |
              $ORIGIN := $REQUEST.$GET("Origin")
              ...
          - pattern: $HEADERS.$SET("Access-Control-Allow-Origin", $ORIGIN)
          - pattern-not-inside: |
              if <... $CHECK(..., $ORIGIN, ...) ...> { ... }
              ...
          - pattern-not-inside: if <... $ALLOWED[$ORIGIN] ...> { ... }
          - pattern-not-inside: if <... $ORIGIN == $ALLOWED ...> { ... }
          - pattern-not-inside: if <... $ALLOWED == $ORIGIN ...> { ... }
      - patterns:
          - pattern: "cors.$OPTIONS{..., AllowCredentials: true, ...}"
          - pattern-either:
              - pattern: "cors.$OPTIONS{..., AllowOriginFunc: func(...) bool { return true }, ...}"
              - pattern: 'cors.$OPTIONS{..., AllowedOrigins: []string{..., "=~/^https?:..[*]$/", ...}, ...}'
      - pattern: "middleware.CORSConfig{..., UnsafeWildcardOriginWithAllowCredentials: true, ...}"

  - id: websocket-origin
    weakness: csrf
    title: Any site may open a WebSocket with the user's cookies
    cwe: 1385
    recommendation: Compare the `Origin` header with a fixed list, or keep the library's own check.
    pattern-either:
      - pattern: "websocket.Upgrader{..., CheckOrigin: func(...) bool { return true }, ...}"
      - pattern: $UPGRADER.CheckOrigin = func(...) bool { return true }
      - pattern: "websocket.AcceptOptions{..., InsecureSkipVerify: true, ...}"

  - id: cookie-not-httponly
    weakness: cookie-not-httponly
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: "http.Cookie{..., Name: $NAME, ..., Value: $VALUE, ...}"
              - pattern: "fiber.Cookie{..., Name: $NAME, ..., Value: $VALUE, ...}"
          - pattern-not: 'http.Cookie{..., Value: "", ...}'
          - pattern-not: "http.Cookie{..., HttpOnly: $SETTING, ...}"
          - pattern-not: "fiber.Cookie{..., HTTPOnly: $SETTING, ...}"
          - pattern-not-inside: $REQUEST.AddCookie(...)
          - pattern-not-inside: |
              $COOKIE := $LITERAL
              ...
              $COOKIE.HttpOnly = $LATER
          - metavariable-regex: &session_cookie
              metavariable: $NAME
              regex: (?i)(?!.*[cx]srf).*(sess|token|auth|jwt|\bsid\b|remember)
      - patterns:
          - pattern-either:
              - pattern: "http.Cookie{..., Name: $NAME, ..., HttpOnly: false, ...}"
              - pattern: $CONTEXT.SetCookie($NAME, $VALUE, $AGE, $PATH, $DOMAIN, $SECURE, false)
          - pattern-not: $CONTEXT.SetCookie($NAME, "", ...)
          - metavariable-regex: *session_cookie
      - pattern: "sessions.Options{..., HttpOnly: false, ...}"

  - id: cookie-not-secure
    weakness: cookie-not-secure
    confidence: low
    pattern-either:
      - patterns:
          - pattern: "http.Cookie{..., Name: $NAME, ..., Value: $VALUE, ...}"
          - pattern-not: 'http.Cookie{..., Value: "", ...}'
          - pattern-not: "http.Cookie{..., Secure: $SETTING, ...}"
          - pattern-not-inside: $REQUEST.AddCookie(...)
          - pattern-not-inside: |
              $COOKIE := $LITERAL
              ...
              $COOKIE.Secure = $LATER
          - metavariable-regex: *session_cookie
      - patterns:
          - pattern-either:
              - pattern: "http.Cookie{..., Name: $NAME, ..., Secure: false, ...}"
              - pattern: $CONTEXT.SetCookie($NAME, $VALUE, $AGE, $PATH, $DOMAIN, false, $HTTPONLY)
          - pattern-not: $CONTEXT.SetCookie($NAME, "", ...)
          - metavariable-regex: *session_cookie
      - pattern: "sessions.Options{..., Secure: false, ...}"

  - id: debug
    weakness: debug-mode
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: gin.SetMode(gin.DebugMode)
              - pattern: "($SERVER : *echo.Echo).Debug = true"
          - pattern-not-inside: if ... { ... }
          - pattern-not-inside: "switch $MODE { case ...: ... }"
      # Importing pprof publishes the profiler on the default router.
      - patterns:
          - pattern-regex: (?s)_ "net/http/pprof".*
          - pattern: http.ListenAndServe("=~/^(0.0.0.0)?:/", nil)

  - id: stack-trace
    weakness: error-disclosure
    pattern-either:
      - pattern: http.Error($WRITER, <... debug.Stack() ...>, ...)
      - pattern: "($WRITER : http.ResponseWriter).Write(<... debug.Stack() ...>)"
      - pattern: "fmt.Fprintf(($WRITER : http.ResponseWriter), ..., <... debug.Stack() ...>, ...)"
