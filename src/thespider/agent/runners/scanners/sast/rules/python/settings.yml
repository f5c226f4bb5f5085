rules:
  - id: debug
    weakness: debug-mode
    paths: &deployed
      exclude: [dev.py, "dev_*.py", "*_dev.py", development.py, local.py, "test*.py", "*_test.py", conftest.py]
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:DEBUG|debug\W{1,4}True|evalex)).*'
      - pattern-either:
          - pattern: DEBUG = True
          - pattern: app.debug = True
          - pattern: $APP.config["DEBUG"] = True
          - pattern: $APP.config.update(..., DEBUG=True, ...)
          - pattern: bottle.debug(True)
          - pattern: DebuggedApplication(..., evalex=True, ...)
          - patterns:
              - pattern: $START(..., debug=$ON, ...)
              - metavariable-regex: {metavariable: $START, regex: '(\w+\.)*(run|Application|FastAPI|Starlette|Sanic)$'}
              - metavariable-regex: {metavariable: $ON, regex: 'True$'}
              - metavariable-regex: {metavariable: $START, regex: '(?!asyncio)'}
              - focus-metavariable: $ON
          - patterns:
              - pattern: '{..., "debug": $ON, ...}'
              - pattern-inside: settings = $SETTINGS
              - metavariable-regex: {metavariable: $ON, regex: 'True$'}
              - focus-metavariable: $ON
      - &not-for-development
        pattern-not-inside:
          patterns:
            - pattern: "class $CLASS(...): ..."
            - metavariable-regex: {metavariable: $CLASS, regex: '(?i).*(dev|test|local|debug)'}

  - id: any-host
    weakness: debug-mode
    title: Django accepts any Host header
    cwe: 16
    recommendation: List the site's names in `ALLOWED_HOSTS`. Links in password reset mails are built from this header.
    paths: *deployed
    pattern: ALLOWED_HOSTS = [..., "*", ...]

  - id: graphql-console
    weakness: debug-mode
    title: The GraphQL console is served to everyone
    cwe: 200
    pattern: $VIEW(..., graphiql=True, ...)

  - id: cookie-httponly
    weakness: cookie-not-httponly
    paths: *deployed
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:set_cookie|Set-Cookie|(?i:httponly))).*'
      - pattern-either:
          - pattern: SESSION_COOKIE_HTTPONLY = False
          - pattern: $CONFIG["SESSION_COOKIE_HTTPONLY"] = False
          - patterns:
              - pattern: $RESPONSE.$SET("Set-Cookie", $COOKIE)
              - metavariable-regex: {metavariable: $COOKIE, regex: '(?is)(?!.*httponly)f?["'']\w*(sess|sid|auth|token|user)\w*='}
          - pattern: $CONFIG.update(..., SESSION_COOKIE_HTTPONLY=False, ...)
          - patterns:
              - pattern: $STORAGE(..., httponly=False, ...)
              - metavariable-regex: {metavariable: $STORAGE, regex: '.*(Storage|Factory)$'}
          - patterns:
              - &sets-cookie
                pattern-either:
                  - pattern: $RESPONSE.set_cookie($NAME, $VALUE, ...)
                  - pattern: $RESPONSE.set_cookie(..., key=$NAME, ..., value=$VALUE, ...)
              - &is-credential
                metavariable-regex:
                  metavariable: $NAME
                  regex: '(?i)(?!.*[cx]srf).*(sess|sid\b|auth|token|jwt|user|uid|login|remember|role|admin|passw)'
              - &not-cleared
                metavariable-regex: {metavariable: $VALUE, regex: '(?!["'']{2}$)'}
              - pattern-not:
                  patterns:
                    - pattern: $RESPONSE.set_cookie(..., httponly=$FLAG, ...)
                    - metavariable-regex: {metavariable: $FLAG, regex: '(?!False)'}
              - pattern-not: $RESPONSE.set_cookie(..., **$OPTIONS)
      - *not-for-development

  - id: cookie-secure
    weakness: cookie-not-secure
    paths: *deployed
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:set_cookie|COOKIE_SECURE)).*'
      - pattern-either:
          - pattern: SESSION_COOKIE_SECURE = False
          - pattern: $CONFIG["SESSION_COOKIE_SECURE"] = False
          - pattern: $CONFIG["JWT_COOKIE_SECURE"] = False
          - pattern: $CONFIG.update(..., SESSION_COOKIE_SECURE=False, ...)
          - patterns:
              - *sets-cookie
              - *is-credential
              - *not-cleared
              - pattern: $RESPONSE.set_cookie(..., httponly=True, ...)
              - pattern-not:
                  patterns:
                    - pattern: $RESPONSE.set_cookie(..., secure=$FLAG, ...)
                    - metavariable-regex: {metavariable: $FLAG, regex: '(?!False)'}
              - pattern-not: $RESPONSE.set_cookie(..., **$OPTIONS)
      - *not-for-development

  - id: protection-off
    weakness: debug-mode
    title: A header turns one of the browser's protections off
    cwe: 693
    recommendation: Remove it, or give it the value that protects.
    paths: *deployed
    patterns:
      - pattern-regex: >-
          (?mix)^[^\#\n]*?\K(?:["']Strict-Transport-Security["']\]?\s*[,=:]\s*["']max-age=0
          |["']?X.Frame.Options["']?\]?\s*[,=:]\s*["']ALLOW(?:ALL)?["']
          |["']Content-Security-Policy["']\]?\s*[,=:]\s*["'](?:default|script)-src\ \*
          |^SECURE_CONTENT_TYPE_NOSNIFF\ =\ False)

  - id: pickled-session
    weakness: deserialization
    title: Sessions are stored as pickles, so whoever has the secret key can run code
    severity: medium
    pattern: SESSION_SERIALIZER = "=~/.*PickleSerializer/"

  - id: cors
    weakness: cors
    paths: *deployed
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:CORS|_origin|Allow-Origin)).*'
      - pattern-either:
          - pattern: CORS_ORIGIN_ALLOW_ALL = True
          - pattern: CORS_ALLOW_ALL_ORIGINS = True
          - patterns:
              - pattern: $ADD(..., allow_origins=$ORIGINS, ..., allow_credentials=True, ...)
              - metavariable-pattern: {metavariable: $ORIGINS, pattern: '[..., "*", ...]'}
              - focus-metavariable: $ORIGINS
          - pattern: $ADD(..., allow_origin_regex=".*", ...)
          - patterns:
              - pattern-either:
                  - pattern: CORS(..., supports_credentials=True, ...)
                  - pattern: cross_origin(..., supports_credentials=True, ...)
              - pattern-not-regex: 'origins\W{1,4}(?!\*)[\w]'
          - patterns:
              - pattern-either:
                  - pattern: $HEADERS["Access-Control-Allow-Origin"] = $ORIGIN
                  - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", $ORIGIN)
              - metavariable-regex: {metavariable: $ORIGIN, regex: '(self\.)?request\.'}

  - id: cors-any-origin
    weakness: cors
    title: Any site may read the application's replies
    confidence: low
    paths: *deployed
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:CORS|Allow-Origin)).*'
      - pattern-either:
          - pattern: CORS($APP)
          - pattern: CORS(..., origins="*", ...)
          - pattern: 'CORS(..., resources={..., $PATH: {..., "origins": "*", ...}, ...}, ...)'
          - pattern: $HEADERS["Access-Control-Allow-Origin"] = "*"
          - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", "*")

  - id: csrf-off
    weakness: csrf
    confidence: high
    paths: *deployed
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:CSRF_|xsrf_|MIDDLEWARE)).*'
      - pattern-either:
          - pattern: WTF_CSRF_ENABLED = False
          - pattern: $CONFIG["WTF_CSRF_ENABLED"] = False
          - pattern: $CONFIG["JWT_COOKIE_CSRF_PROTECT"] = False
          - pattern: $CONFIG.update(..., WTF_CSRF_ENABLED=False, ...)
          - pattern: $APPLICATION(..., xsrf_cookies=False, ...)
          - patterns:
              - pattern-either:
                  - pattern: MIDDLEWARE = $LIST
                  - pattern: MIDDLEWARE_CLASSES = $LIST
              - metavariable-regex: {metavariable: $LIST, regex: '(?ims)(?!.*^[^#\n]*csrf).*SessionMiddleware'}
      - *not-for-development

  - id: csrf-commented-out
    weakness: csrf
    paths: *deployed
    pattern-regex: '(?m)^[ \t]*#[ \t]*(?:(?:\w+ = )?CSRFProtect\(\w*\)|csrf\.init_app\(\w+\)|[\w.]*csrf_middleware,)[ \t]*$'

  - id: forgeable-form
    weakness: csrf
    title: "Cross-site request forgery: a form changes an account with no token"
    paths: *deployed
    patterns:
      # Flask has no protection of its own, and the file that makes the application sets none up.
      - pattern-regex: '(?s)\A(?=.*?(?:= Flask\())(?!.*?(?i:csrf|FlaskForm|samesite|seasurf)).*'
      - pattern: |
          @app.$ROUTE(...)
          def $VIEW(...): $BODY
      - metavariable-regex: {metavariable: $VIEW, regex: '(?i).*(transfer|(change|update|edit|delete)_?(password|e?mail|profile|account|user))'}
      - metavariable-regex: {metavariable: $BODY, regex: '(?s)(?=.*request\.(form|args|values))(?!.*(old|current)_?pass).*(session|current_user|cookies)'}
      - focus-metavariable: $VIEW

  - id: session-fixation
    weakness: session-fixation
    patterns:
      # Flask's own sessions live in the cookie, and have no id to fix.
      - pattern-regex: '(?s)\A(?=.*?(?:request\.session\[|aiohttp_session|flask_session|cherrypy\.session))(?!.*?(?:fastapi|starlette)).*'
      - pattern: $SESSION[$KEY] = $USER
      - metavariable-regex: {metavariable: $SESSION, regex: '(\w+\.)?session$'}
      - metavariable-regex: {metavariable: $KEY, regex: '.(user(_?id|name)?|uid).$'}
      - pattern-inside:
          patterns:
            - pattern: "def $VIEW(...): ..."
            - pattern-not-regex: 'new_session|cycle_key|regenerate|\.(?:flush|invalidate|clear)\(|(?<!def )\b(?:auth_)?login\(request'

  # A view that checks a token or signature of its own needs no CSRF token.
  - id: csrf-exempt
    weakness: csrf
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:csrf.exempt)).*'
      - pattern: |
          @$EXEMPT
          def $VIEW(...): ...
      - metavariable-regex: {metavariable: $EXEMPT, regex: '(\w+\.)*csrf[._]exempt$'}
      # Forgery needs a cookie or a form.
      - pattern-either:
          - pattern: |
              @login_required
              def $VIEW(...): ...
          - patterns:
              - pattern: "def $VIEW(...): $BODY"
              - metavariable-regex: {metavariable: $BODY, regex: '(?s).*(request\.(user|POST|form)|current_user|(?<![.\w])session\[|request\.session|(?i:cookies))'}
      - pattern-not-regex: '(?i)signature|hmac|hook|callback|api_?key|authoriz|bearer|@\w*(_auth|token)\b|\bcors\b'
      - focus-metavariable: $EXEMPT

  - id: tls-unverified
    weakness: tls-unverified
    pattern-either:
      - pattern: $SESSION.verify = False
      - pattern: $CONTEXT.check_hostname = False
      - pattern: $CONTEXT.verify_mode = ssl.CERT_NONE
      - pattern: $CONNECT(..., cert_reqs=ssl.CERT_NONE, ...)
      - pattern: $CONNECT(..., cert_reqs="CERT_NONE", ...)
      - pattern: aiohttp.TCPConnector(..., ssl=False, ...)
      - pattern: aiohttp.TCPConnector(..., verify_ssl=False, ...)
      - pattern: $FETCH(..., validate_cert=False, ...)
      - pattern: ssl._create_default_https_context = ssl._create_unverified_context
      - pattern: ldap.set_option(ldap.OPT_X_TLS_REQUIRE_CERT, ldap.OPT_X_TLS_NEVER)
