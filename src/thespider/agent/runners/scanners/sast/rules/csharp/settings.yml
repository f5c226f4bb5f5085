rules:
  - id: cookie-not-secure
    weakness: cookie-not-secure
    title: "A cookie is also sent without TLS"
    pattern-either:
      - pattern: CookieSecurePolicy.None
      - pattern: CookieSecureOption.Never
      - patterns:
          - pattern-inside: new $COOKIE(...) { ... }
          - pattern: Secure = false
          - metavariable-regex: {metavariable: $COOKIE, regex: &cookie '(CookieOptions|HttpCookie)$'}
      - patterns:
          - pattern: ($COOKIE $OPTIONS).Secure = false
          - metavariable-regex: {metavariable: $COOKIE, regex: *cookie}

  - id: cookie-not-httponly
    weakness: cookie-not-httponly
    patterns:
      - pattern-either:
          - pattern: $OPTIONS.HttpOnly = false
          - pattern: HttpOnly = false
          - pattern: CookieHttpOnly = false
          - pattern: $RESPONSE.Cookies.Append("=~/(?i).*(session|token|auth|jwt)/", $VALUE)
      # Scripts have to read the cookie that carries an anti-forgery token
      - pattern-not-inside:
          pattern-regex: '(?is)\A.*?("[\w-]{0,20}[cx]srf|RequestToken).*'

  - id: csrf
    weakness: csrf
    pattern-either:
      - pattern: $FILTERS.Add(new IgnoreAntiforgeryTokenAttribute())
      - pattern: $CONVENTIONS.ConfigureFilter(new IgnoreAntiforgeryTokenAttribute())
      - patterns:
          - pattern: "[HttpPost] [$IGNORE] $RETURNS $ACTION(...) { ... }"
          - metavariable-regex: {metavariable: $IGNORE, regex: 'IgnoreAntiforgeryToken$'}
          - pattern-not: "[AllowAnonymous] $RETURNS $ACTION(...) { ... }"
          - focus-metavariable: $IGNORE

  - id: cors
    weakness: cors
    patterns:
      - pattern-either:
          - pattern: $POLICY.$ALLOW($ORIGIN => true)
          - pattern: $POLICY.$ALLOW()
      - metavariable-regex: {metavariable: $ALLOW, regex: '(SetIsOriginAllowed|AllowAnyOrigin)$'}
      - pattern-either:
          - pattern-inside: $BUILDER.AllowCredentials()
          - pattern: $BUILDER.AllowCredentials(). ... .$ALLOW(...)
      - focus-metavariable: $ALLOW

  - id: debug
    weakness: debug-mode
    title: "The developer exception page is on in every environment"
    recommendation: "Turn it on only if `IsDevelopment()`."
    patterns:
      - pattern: $APP.UseDeveloperExceptionPage(...)
      - pattern-not-inside: if (...) { ... }
      - pattern-not-inside: if (...) { ... } else { ... }
      - pattern-not-inside:
          pattern-regex: '#if DEBUG[^#]*'
    paths: &not-tests
      exclude: ["*.Tests", "*.Test", "test", "tests", "*Tests.cs", "*Test.cs"]

  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: RequireSignedTokens = false
      - pattern: $PARAMETERS.RequireSignedTokens = false
      - pattern: SignatureValidator = ($TOKEN, $OPTIONS) => new $JWT($TOKEN)
      - pattern: "$DECODER.Decode(..., verify: false)"
    paths: *not-tests

  - id: jwt-no-expiry
    weakness: no-expiry
    title: "Expired tokens are accepted"
    patterns:
      - pattern-either:
          - pattern: ValidateLifetime = false
          - pattern: $PARAMETERS.ValidateLifetime = false
      # Renewing a token starts by reading the expired one
      - pattern-not-inside:
          patterns:
            - pattern: $RETURNS $METHOD(...) { ... }
            - metavariable-regex: {metavariable: $METHOD, regex: '\w*(Expired|Refresh|Renew)'}
    paths: *not-tests

  - id: tls-unverified
    weakness: tls-unverified
    pattern-either:
      - pattern: HttpClientHandler.DangerousAcceptAnyServerCertificateValidator
      - patterns:
          - pattern-either:
              - pattern: $CALLBACK = $CHECK
              - pattern: $CALLBACK += $CHECK
          - metavariable-regex: {metavariable: $CALLBACK, regex: '[\w.]*Certificate(Custom)?ValidationCallback$'}
          - metavariable-regex: {metavariable: $CHECK, regex: '(delegate\s*)?(\([^()]*\)\s*)?(=>\s*)?(true|\{\s*return true;\s*\})$'}
          # The operator asked for it
          - pattern-not-inside:
              pattern-regex: '(?i)if \([\w.]*((disable|skip|ignore|allow|accept)\w*(cert|ssl|tls)|insecure|selfsigned|isdevelopment)[^|{;=]{0,200}\{[^{}]*(\{[^{}]*\}[^{}]*)?'
    paths: *not-tests

  - id: weak-tls
    weakness: weak-tls
    patterns:
      - pattern-either:
          - pattern: SecurityProtocolType.$VERSION
          - pattern: SslProtocols.$VERSION
      - metavariable-regex: {metavariable: $VERSION, regex: '(Ssl[23]|Tls|Tls11)$'}
