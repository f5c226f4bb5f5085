rules:
  - id: cookie-not-secure
    weakness: cookie-not-secure
    title: "A cookie is also sent without TLS"
    pattern-either:
      - patterns:
          - pattern: ($TYPE $COOKIE).setSecure(false)
          - metavariable-regex: {metavariable: $TYPE, regex: '[\w.]*Cookie(Config)?$'}
      - pattern: ResponseCookie.from(...). ... .secure(false)
      - pattern: $SERIALIZER.setUseSecureCookie(false)
      - patterns:
          - pattern: &session-cookie new Cookie("=~/(?i)(?!.*[cx]srf).*(session|token|auth|jwt|remember)/", $VALUE)
          - pattern-not: &cleared-cookie new Cookie($NAME, "")
          - pattern-not: new Cookie($NAME, null)
          - pattern-inside: &adds-cookie |
              $COOKIE = new Cookie(...);
              ...
              $RESPONSE.addCookie($COOKIE);
          - pattern-not-inside: |
              $COOKIE = new Cookie(...);
              ...
              $COOKIE.setSecure(...);

  - id: cookie-not-httponly
    weakness: cookie-not-httponly
    pattern-either:
      - pattern: (SessionCookieConfig $CONFIG).setHttpOnly(false)
      - pattern: $CONTEXT.getSessionCookieConfig().setHttpOnly(false)
      - pattern: $SERIALIZER.setUseHttpOnlyCookie(false)
      - pattern: ResponseCookie.from("=~/(?i)(?!.*[cx]srf).*(session|token|auth|jwt|remember)/", ...). ... .httpOnly(false)
      - patterns:
          - pattern: *session-cookie
          - pattern-not: *cleared-cookie
          - pattern-not: new Cookie($NAME, null)
          - pattern-inside: *adds-cookie
          - pattern-not-inside: |
              $COOKIE = new Cookie(...);
              ...
              $COOKIE.setHttpOnly(true);

  - id: csrf
    weakness: csrf
    patterns:
      - pattern-either:
          - pattern: $HTTP.csrf().$DISABLE()
          - pattern: $HTTP.csrf($CONFIG -> $CONFIG.$DISABLE())
          - pattern: $HTTP.csrf($DISABLE)
      - metavariable-regex: {metavariable: $DISABLE, regex: '([\w.]+::)?disable$'}
      - focus-metavariable: $DISABLE
      # With no session, a browser sends no credentials by itself
      - pattern-not-inside: &has-no-session
          patterns:
            - pattern: $RETURNS $METHOD(...) { $...BODY }
            - metavariable-regex: {metavariable: $...BODY, regex: '(?s).*(STATELESS|oauth2ResourceServer|NoOpServerSecurityContextRepository)'}

  - id: session-fixation
    weakness: session-fixation
    patterns:
      - pattern-either:
          - pattern: $SESSIONS.sessionFixation().$NONE()
          - pattern: $SESSIONS.sessionFixation($CONFIG -> $CONFIG.$NONE())
          - pattern: $SESSIONS.sessionFixation($NONE)
      - metavariable-regex: {metavariable: $NONE, regex: '([\w.]+::)?none$'}
      - pattern-not-inside: *has-no-session
      - focus-metavariable: $NONE

  - id: cors
    weakness: cors
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $CONFIG.addAllowedOriginPattern("*")
              - pattern: $CONFIG.addAllowedOrigin("*")
              - pattern: $CONFIG.setAllowedOriginPatterns($LIST.$OF("*"))
              - pattern: $CONFIG.allowedOriginPatterns("*")
              - pattern: $CONFIG.allowedOrigins("*")
              - pattern: $RESPONSE.$SET("Access-Control-Allow-Origin", $REQUEST.getHeader(...))
          - pattern-inside:
              patterns:
                - pattern: $RETURNS $METHOD(...) { $...BODY }
                - metavariable-regex: {metavariable: $...BODY, regex: '(?s).*([aA]llowCredentials\(true|Allow-Credentials",\s*"true)'}
          - pattern-not-inside:
              pattern-regex: 'if \([\w.]*\b(is)?([dD]ev(elopment)?|[dD]ebug)(Mode)?\b[^|{;]{0,200}\{[^{}]*'
      - pattern: '@CrossOrigin(..., originPatterns = "*", ..., allowCredentials = "true", ...)'
      - pattern: '@CrossOrigin(..., origins = "*", ..., allowCredentials = "true", ...)'

  - id: debug
    weakness: debug-mode
    title: "Spring Security logs each request with its headers"
    pattern-either:
      - pattern: "@EnableWebSecurity(debug = true)"
      - pattern: (WebSecurity $WEB).debug(true)

  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: $PARSER.parseClaimsJwt(...)
      - pattern: $PARSER.parseUnsecuredClaims(...)
      - pattern: JWT.require(Algorithm.none())
      - pattern: $BUILDER.setSkipSignatureVerification()
      # Before 0.12, jjwt's `parse` also accepts a token with no signature
      - pattern: Jwts. ... .setSigningKey(...). ... .parse($TOKEN)

  - id: jwt-decoded
    weakness: jwt-unverified
    title: "A token is decoded in a file that never checks a signature"
    severity: medium
    patterns:
      - pattern-either:
          - pattern: com.auth0.jwt.JWT.decode(...)
          - pattern: SignedJWT.parse(...)
      - pattern-not-inside:
          pattern-regex: '(?s)\A.*?\.(verify|process|validate)\(.*'

  - id: tls-unverified
    weakness: tls-unverified
    pattern-either:
      - pattern: void checkServerTrusted(...) { }
      - pattern: boolean verify(String $HOST, SSLSession $SESSION) { return true; }
      - patterns:
          - pattern: $CLIENT.$SET(($HOST, $SESSION) -> true)
          - metavariable-regex: {metavariable: $SET, regex: '\w*[hH]ostnameVerifier$'}
      - pattern: $BUILDER.loadTrustMaterial(..., ($CHAIN, $TYPE) -> true)
      - pattern: NoopHostnameVerifier.INSTANCE
      - pattern: new NoopHostnameVerifier()
      - pattern: $FACTORY.ALLOW_ALL_HOSTNAME_VERIFIER
      - pattern: TrustAllStrategy.INSTANCE
      - pattern: new TrustAllStrategy()
      - pattern: new TrustSelfSignedStrategy()
      - pattern: InsecureTrustManagerFactory.INSTANCE

  - id: weak-tls
    weakness: weak-tls
    pattern-either:
      - pattern: SSLContext.getInstance("=~/(SSLv[23]|TLSv1([.]1)?)$/", ...)
      - pattern: $SOCKET.setEnabledProtocols(new String[] {..., "=~/(SSLv3|TLSv1([.]1)?)$/", ...})
