rules:
  - id: session-not-secure
    weakness: cookie-not-secure
    patterns:
      - &has-cookies
        pattern-regex: (?s)\A.*?(?:[sS]ession["']?\)?\(\{|[cC]ookie\(|cookies\.set\(|Set-Cookie).*
      - pattern-either:
          - patterns:
              - &session-options
                patterns:
                  - pattern: $SESSION({...})
                  - metavariable-regex:
                      metavariable: $SESSION
                      regex: &session (express\.)?(session|expressSession|cookieSession)$|require\(.(express|cookie)-session
              - pattern-either:
                  - pattern: "({secure: false})"
                  - patterns:
                      - pattern: $SESSION({...})
                      - pattern-not: "$SESSION({secure: $SECURE})"
                      - pattern-not: "$SESSION({cookie: {secure: $SECURE}})"
                      - pattern-not-regex: \bcookie(?::\s?\w|,)|\.\.\.\w
          - patterns:
              - &set-session-cookie
                patterns:
                  - pattern-either:
                      - pattern: $RESPONSE.cookie($NAME, $VALUE)
                      - pattern: $RESPONSE.cookie($NAME, $VALUE, {...})
                      - pattern: $RESPONSE.setCookie($NAME, $VALUE, {...})
                      - pattern: $RESPONSE.cookies.set($NAME, $VALUE, {...})
                  - metavariable-regex: {metavariable: $NAME, regex: '(?i)(?!.*([cx]srf|redirect|return|lang|locale|theme)).*(sess|token|auth|jwt|sid\b|user|remember|login|role|admin)'}
                  - metavariable-regex: {metavariable: $VALUE, regex: '(?!["'']{2}|null)'}
              - pattern-not-regex: \bsecure\b(?!:\s?false)|\.\.\.\w
          - pattern-regex: (?i)Set-Cookie["'][,:]\s?["'`]\w{0,20}(?:sess|token|auth|jwt|sid)\w{0,20}=(?!;)(?![^\n]{0,300}secure)

  - id: session-not-httponly
    weakness: cookie-not-httponly
    patterns:
      - *has-cookies
      - pattern-either:
          - patterns:
              - *session-options
              - pattern: "({httpOnly: false})"
          - patterns:
              - *set-session-cookie
              - pattern-not-regex: \bhttpOnly\b(?!:\s?false)|\.\.\.\w
              - pattern-not: ctx.cookies.set(...)
          - pattern-regex: (?i)Set-Cookie["'][,:]\s?["'`]\w{0,20}(?:sess|token|auth|jwt|sid)\w{0,20}=(?!;)(?![^\n]{0,300}httponly)

  - id: session-cross-site
    weakness: csrf
    title: The session's cookie is sent with requests from other sites
    cwe: 1275
    recommendation: Set `sameSite` to `lax` or `strict`, unless other sites must embed the application.
    patterns:
      - *has-cookies
      - pattern-either:
          - *session-options
          - *set-session-cookie
      - pattern-regex: \bsameSite:\s?["'][nN]one["']

  - id: link-from-host-header
    weakness: open-redirect
    title: A link that carries a token is built from the request's Host header
    cwe: 640
    recommendation: Build it from a configured address. The sender of the request chooses the header, and so who gets the token.
    pattern-regex: \breq\.(?:headers\.host|hostname|(?:get|header)\(["'][hH]ost["']\))[^\n;]{0,30}/(?i:[\w/-]{0,30}(?:reset|recover|magic))

  - id: session-fixation
    weakness: session-fixation
    patterns:
      - pattern: req.session.$FIELD = $VALUE
      - metavariable-regex: {metavariable: $FIELD, regex: '(?i)(user|user_?id|uid|user_?name|(is)?_?(logged_?(in)?|authenticated))$'}
      - metavariable-regex: {metavariable: $VALUE, regex: '(?!null|false|undefined)'}
      - pattern-not-regex: (?sm)\A.*?^[ \t]*+(?![/*])[^\n]{0,99}?\.regenerate\b.*
      # Once for each sign-in
      - pattern-not-regex: (?i)\breq\.session\.(?:user|user_?id|uid|user_?name|(?:is)?_?(?:logged_?(?:in)?|authenticated))\s?=[^=\n][^\n]{0,200}\n\K(?:\s{0,40}req\.session\.[^\n]{1,200}\n){1,5}

  - id: no-csrf-protection
    weakness: csrf
    title: "Cross-site request forgery: cookie sessions have no protection against it"
    recommendation: "Set the cookie's `sameSite` to `lax` or `strict`, and require a CSRF token for each request that changes something."
    # Most browsers treat a cookie without `SameSite` as `Lax`, and the protection may be in another file.
    confidence: low
    patterns:
      - *has-cookies
      - pattern: $APP.use($SESSION(...))
      - metavariable-regex: {metavariable: $SESSION, regex: *session}
      - pattern-not-regex: (?sim)\A.*?^[ \t]*+(?![/*])[^\n]{0,200}?(?:\.use\([^\n]{0,99}?(?:csrf|csurf|lusca)|sameSite:\s?(?!.none|false)).*

  - id: csrf-off
    weakness: csrf
    pattern-regex: \b(?:csrf|csrfPrevention|checkOrigin):\s?false

  - id: cors-any-origin
    weakness: cors
    patterns:
      - &has-cors
        pattern-regex: (?si)\A.*?(?:cors|Allow-Origin).*
      - pattern-either:
          - pattern: "({origin: true, credentials: true})"
          - pattern: "({origin: ($ORIGIN, $DONE) => $DONE(null, true), credentials: true})"
          - patterns:
              - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", $ORIGIN)
              - metavariable-regex: {metavariable: $ORIGIN, regex: '(?i)(req|request|ctx)\.(headers?|get).{1,2}origin|origin\b'}
              - pattern-regex: (?s)\A.*?Allow-Credentials.*
              - pattern-not-inside: if (<... $LIST.$HAS(...) ...>) { ... }
              - pattern-not-inside: if (<... $ALLOWED($ORIGIN) ...>) { ... }

  - id: cors-wildcard
    weakness: cors
    title: Any site may read the replies
    # Browsers send no credentials to such a server, so it matters only for what the network alone protects.
    confidence: low
    patterns:
      - *has-cors
      - pattern-either:
          - pattern: $APP.use(cors())
          - pattern: $APP.enableCors()
          - pattern: 'cors({origin: "*"})'
          - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", "*")

  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: '({algorithms: ["none"]})'
      - pattern: '({algorithm: "none"})'
      # Taken apart by hand, on a server
      - patterns:
          - pattern-regex: JSON\.parse\(Buffer\.from\((?:[\w.]{1,60}\.split\(.\..\)|parts)\[1\]
          - pattern-regex: (?si)\A(?!.*?(?:verify\(|createHmac)).*?\breq\.(?:headers|cookies).*
      - patterns:
          - pattern: $JWT.decode($TOKEN, ...)
          - metavariable-regex: {metavariable: $JWT, regex: '(?i)(this\.)?(jwt|jsonwebtoken|jwtService)$'}
          - pattern-either:
              - pattern-inside: function (...) { $...BODY }
              - pattern-inside: function $FUNCTION(...) { $...BODY }
          - metavariable-regex: {metavariable: $...BODY, regex: '(?s)(?!.*\.verify\w*\()'}
          - pattern-regex: (?s)\A.*?\b(?:req|request|ctx)\.(?:headers?|cookies|body|query).*

  - id: jwt-none-listed
    weakness: jwt-unverified
    title: A token without a signature is among those allowed
    # Given a key, jsonwebtoken refuses such a token anyway.
    severity: medium
    confidence: low
    pattern: '({algorithms: [..., "none", ...]})'

  - id: token-without-expiry
    weakness: no-expiry
    pattern-either:
      - pattern: "({ignoreExpiration: true})"
      # A year or more
      - pattern-regex: \bexpiresIn:\s?["'](?:\d{1,4}\s?y|(?:36[5-9]|3[7-9]\d|[4-9]\d\d|\d{4,9})\s?d)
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
          |(?:invalid|incorrect|wrong)\x20(?:login\x20)?user(?:name)?(?=\.?["'`]))
      - pattern-either:
          - pattern-inside: function (...) { $...BODY }
          - pattern-inside: function $FUNCTION(...) { $...BODY }
      - metavariable-regex:
          metavariable: $...BODY
          regex: (?si)(?!.*(current|old)_?password)(?=.{0,1500}?((invalid|incorrect|wrong) password|password (is )?(incorrect|wrong|invalid)|forgot|reset.?(token|link)))
      - pattern-not-inside: console.$LEVEL(...)
    paths: {exclude: [public, static]}

  - id: sign-in-not-limited
    weakness: no-rate-limit
    patterns:
      - pattern: $ROUTER.post("$PATH", ..., $HANDLER)
      - metavariable-regex: {metavariable: $PATH, regex: '(?i)[\w/]*/(log-?in|sign-?in|authenticate)/?$'}
      - metavariable-regex: {metavariable: $ROUTER, regex: '(?i)\w*(app|router|routes?|server|fastify)$'}
      - metavariable-regex: {metavariable: $HANDLER, regex: '(?!\{)'}
      - pattern-regex: (?si)\A.*?/(?:log-?in|sign-?in|authenticate).*
      - pattern-not-regex: (?si)\A.*?(?:rate_?-?limit|limiter|throttl|brute|slow-?down|captcha|attempts|lockout).*
