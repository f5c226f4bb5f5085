rules:
  - id: session-not-secure
    weakness: cookie-not-secure
    pattern-either:
      - patterns:
          - pattern-inside: &session-options
              patterns:
                - pattern: $SESSION({...})
                - metavariable-regex: {metavariable: $SESSION, regex: '(express\.)?(session|expressSession|cookieSession)$|require\(.(express|cookie)-session'}
          - pattern-regex: \bsecure:\s?false
      - patterns:
          - *session-options
          - pattern-not-regex: \bsecure\b|\bcookie(?::\s?\w|,)|\.\.\.
      - patterns:
          - &set-session-cookie
            patterns:
              - pattern-either:
                  - pattern: $RESPONSE.cookie($NAME, $VALUE)
                  - pattern: $RESPONSE.cookie($NAME, $VALUE, {...})
                  - pattern: $RESPONSE.setCookie($NAME, $VALUE, {...})
                  - pattern: $COOKIES.cookies.set($NAME, $VALUE, {...})
              - metavariable-regex: {metavariable: $NAME, regex: '(?i)(?!.*[cx]srf).*(sess|token|auth|jwt|sid\b|user|remember|login)'}
              - metavariable-regex: {metavariable: $VALUE, regex: '(?!["'']{2}|null)'}
          - pattern-not-regex: \bsecure\b(?!:\s?false)|\.\.\.
          - pattern-regex: (?s)\A(?=.*?httpOnly:\s?true).*

  - id: session-not-httponly
    weakness: cookie-not-httponly
    pattern-either:
      - patterns:
          - pattern-inside: *session-options
          - pattern-regex: \bhttpOnly:\s?false
      - patterns:
          - *set-session-cookie
          - pattern-not-regex: \bhttpOnly\b(?!:\s?false)|\.\.\.
          - pattern-not: $KOA.cookies.set(...)

  - id: session-fixation
    weakness: session-fixation
    patterns:
      - pattern: req.session.$FIELD = $VALUE
      - metavariable-regex: {metavariable: $FIELD, regex: '(?i)(user|user_?id|uid|user_?name|(is)?_?(logged_?(in)?|authenticated))$'}
      - metavariable-regex: {metavariable: $VALUE, regex: '(?!null|false|undefined)'}
      - pattern-not-regex: (?s)\A.*?\.regenerate\b.*
      # Once for each sign-in
      - pattern-not-regex: (?i)\breq\.session\.(?:user|user_?id|uid|user_?name|(?:is)?_?(?:logged_?(?:in)?|authenticated))\s?=[^=\n][^\n]{0,200}\n\K(?:\s{0,40}req\.session\.[^\n]{1,200}\n){1,5}

  - id: no-csrf-protection
    weakness: csrf
    title: "Cross-site request forgery: cookie sessions have no protection against it"
    recommendation: "Set the cookie's `sameSite` to `lax` or `strict`, and require a CSRF token for each request that changes something."
    patterns:
      - pattern: $APP.use($SESSION(...))
      - metavariable-regex: {metavariable: $SESSION, regex: '(express\.)?(session|expressSession|cookieSession)$|require\(.(express|cookie)-session'}
      - pattern-not-regex: (?sim)\A.*?^[ \t]*+(?![/*])[^\n]{0,200}?(?:\.use\([^\n]{0,99}?(?:csrf|csurf|lusca)|sameSite:\s?(?!.none|false)).*

  - id: csrf-off
    weakness: csrf
    pattern-regex: \b(?:csrf|csrfPrevention|checkOrigin):\s?false

  - id: cors-any-origin
    weakness: cors
    pattern-either:
      - pattern: "$CORS({origin: true, credentials: true})"
      - pattern: '$CORS({origin: "*", credentials: true})'
      - pattern: "$APP.register($CORS, {origin: true, credentials: true})"
      - pattern: "$CORS({origin: ($ORIGIN, $DONE) => $DONE(null, true), credentials: true})"
      - patterns:
          - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", $ORIGIN)
          - metavariable-regex: {metavariable: $ORIGIN, regex: '(?i)(req|request|ctx)\.(headers?|get).{1,2}origin|origin\b'}
          - pattern-not-inside: if (<... $LIST.$HAS(...) ...>) { ... }
          - pattern-not-inside: if (<... $ALLOWED($ORIGIN) ...>) { ... }

  - id: cors-wildcard
    weakness: cors
    title: Any site may read the replies
    pattern-either:
      - pattern: $APP.use(cors())
      - pattern: $APP.enableCors()
      - pattern: 'cors({origin: "*"})'
      - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", "*")

  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern-regex: \balgorithms?:\s?(?:\[[^\]\n]{0,99}?)?["']none["']
      - patterns:
          - pattern: $JWT.decode($TOKEN, ...)
          - metavariable-regex: {metavariable: $JWT, regex: '(?i)(this\.)?(jwt|jsonwebtoken|jwtService)$'}
          - pattern-not: $JWT.decode($TOKEN, $KEY, false, ...)
          - pattern-either:
              - pattern-inside: function (...) { $...BODY }
              - pattern-inside: function $FUNCTION(...) { $...BODY }
          - metavariable-regex: {metavariable: $...BODY, regex: '(?si)(?!.*verify)(?=.*\b(req|request|ctx)\.)'}

  - id: token-without-expiry
    weakness: no-expiry
    pattern-either:
      - pattern-regex: \bignoreExpiration:\s?true
      - patterns:
          - pattern-either:
              - pattern: $JWT.sign({...}, $KEY)
              - pattern: $JWT.sign($PAYLOAD, $KEY, {...})
              - patterns:
                  - pattern: $JWT.sign($PAYLOAD, $KEY)
                  - pattern-not-regex: (?s)\A.*?\bexp\b.*
          - metavariable-regex: {metavariable: $JWT, regex: '(?i)(jwt|jsonwebtoken)$'}
          - pattern-not-regex: \bexp(?:iresIn)?\b|\.\.\.

  - id: password-in-storage
    weakness: data-exposure
    title: A password is kept in the browser's storage
    cwe: 922
    recommendation: Keep it nowhere. Any script on the page can read the storage.
    pattern-regex: \b(?:local|session)Storage\.setItem\(["'](?i:\w{0,20}(?:password|passwd))["']

  - id: user-enumeration
    weakness: user-enumeration
    patterns:
      - pattern-regex: |-
          (?ix)["'`][^"'`\n]{0,30}?
          (?:(?:user(?:\x20?name)?|account|e-?mail)\x20(?:(?:was|is)\x20)?(?:not\x20(?:found|registered)|does\x20?n.{1,2}t\x20exist)
          |(?:no\x20such|unknown)\x20(?:user|account|e-?mail)|no\x20(?:user|account)\x20(?:found|with)
          |(?:invalid|incorrect|wrong)\x20user(?:name)?(?=\.?["'`]))
      - pattern-either:
          - pattern-inside: function (...) { $...BODY }
          - pattern-inside: function $FUNCTION(...) { $...BODY }
      - metavariable-regex:
          metavariable: $...BODY
          regex: (?si)(?!.*(current|old)_?password)(?=.{0,1500}?((invalid|incorrect|wrong) password|password (is )?(incorrect|wrong|invalid)|forgot|reset_?token))
      - pattern-not-inside: console.$LEVEL(...)

  - id: sign-in-not-limited
    weakness: no-rate-limit
    patterns:
      - pattern: $ROUTER.post("$PATH", ..., $HANDLER)
      - metavariable-regex: {metavariable: $PATH, regex: '(?i)[\w/]*/(log-?in|sign-?in|authenticate)/?$'}
      - metavariable-regex: {metavariable: $ROUTER, regex: '(?i)\w*(app|router|routes?|server|fastify)$'}
      - metavariable-regex: {metavariable: $HANDLER, regex: '(?!\{)'}
      - pattern-not-regex: (?si)\A.*?(?:rate_?-?limit|limiter|throttl|brute|slow-?down|captcha|attempts|lockout).*
