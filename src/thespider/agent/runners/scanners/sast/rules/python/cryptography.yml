rules:
  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: jwt.decode(..., verify=False, ...)
      - pattern: 'jwt.decode(..., options={..., "verify_signature": False, ...}, ...)'
      - pattern: jwt.decode(..., algorithms=[..., "=~/(?i)^none$/", ...], ...)
      - pattern: jwt.encode(..., algorithm="=~/(?i)^none$/", ...)

  - id: jwt-no-expiry
    weakness: no-expiry
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:jwt\.|JWT_)).*'
      - pattern-either:
          - patterns:
              - pattern: jwt.encode($CLAIMS, ...)
              - metavariable-pattern: {metavariable: $CLAIMS, pattern: "{...}"}
              - pattern-not-regex: '["'']exp["'']|\*\*'
          - pattern: 'jwt.decode(..., options={..., "verify_exp": False, ...}, ...)'
          - pattern: $CONFIG["JWT_ACCESS_TOKEN_EXPIRES"] = False

  # The CWE is the secret scan's, so that the two make one finding.
  - id: signing-key
    weakness: hardcoded-key
    cwe: 798
    paths:
      exclude: ["test*.py", "*_test.py", conftest.py]
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:SECRET|secret_key|cookie_secret|jwt\.|hmac\.new|Fernet|AES|URLSafe)).*'
      - pattern-either:
          - patterns:
              - pattern-either:
                  - pattern: $NAME = $KEY
                  - pattern: $NAME = os.environ.get($VARIABLE, $KEY)
                  - pattern: $NAME = os.getenv($VARIABLE, $KEY)
                  - pattern: $NAME = os.environ.get($VARIABLE) or $KEY
              - metavariable-regex:
                  metavariable: $NAME
                  regex: '(\w+\.secret_key|(JWT_)?SECRET_KEY|JWT_SECRET|[\w.]*config\[.(JWT_)?SECRET(_KEY)?.\])$'
          - pattern: $CONFIG.update(..., SECRET_KEY=$KEY, ...)
          - pattern: $CONFIG.from_mapping(..., SECRET_KEY=$KEY, ...)
          - pattern: $APPLICATION(..., cookie_secret=$KEY, ...)
          - pattern: $APP.add_middleware(..., secret_key=$KEY, ...)
          - pattern: jwt.encode($CLAIMS, $KEY, ...)
          - pattern: jwt.decode($TOKEN, $KEY, ...)
          - pattern: hmac.new($KEY, ...)
          - pattern: Fernet($KEY)
          - pattern: AES.new($KEY, ...)
          - pattern: algorithms.AES($KEY)
          - pattern: URLSafeTimedSerializer($KEY, ...)
          - pattern: URLSafeSerializer($KEY, ...)
      - metavariable-regex: {metavariable: $KEY, regex: '[bru]?["''][^"'']+.$'}
      - focus-metavariable: $KEY

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      - pattern: $CIPHER.new($KEY, $CIPHER.MODE_ECB, ...)
      - patterns:
          - pattern-either:
              - pattern: $CIPHER.new($KEY, $CIPHER.MODE_CBC, $IV)
              - pattern: $CIPHER.new($KEY, $CIPHER.MODE_CBC, iv=$IV)
              - pattern: modes.CBC($IV)
          - metavariable-regex: {metavariable: $IV, regex: 'b?["'']'}

  - id: weak-random
    weakness: weak-random
    cwe: 338
    patterns:
      - pattern: random.$DRAW(...)
      - metavariable-regex: {metavariable: $DRAW, regex: '(random|randint|randrange|choices?|sample|getrandbits|randbytes)$'}
      - pattern-either:
          - pattern-inside: "def $NAME(...): ..."
          - pattern-inside: $NAME = $VALUE
      - metavariable-regex:
          metavariable: $NAME
          regex: '(?i).*(token(?!iz|s)|secret|passw|salt|nonce|(\b|_)(t?otp|pin)(\b|_)|session_?(id|key)|api_?key|(reset|verif\w+|auth)_?code)'

  - id: guessable-token
    weakness: weak-random
    title: A token is made from values that others can guess
    cwe: 340
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:(?:md5|sha1|sha256|b64encode|uuid1)\()).*'
      - pattern: $NAME = $VALUE
      - metavariable-regex: {metavariable: $NAME, regex: '(?i)[\w.]*(token|session_?id|api_?key|reset_?code)$'}
      - metavariable-regex:
          metavariable: $VALUE
          regex: '(?is)(?!.*(secret|random|uuid4|key|salt|token)).*((md5|sha1|sha256|b64encode)\(.*(time|user|email)|uuid1\()'

  - id: slow-regex
    weakness: regex-injection
    title: A regular expression can take exponential time
    recommendation: Rewrite it so that a repeated group cannot match the same text in several ways.
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:[+*?]\)[+*{])).*'
      - pattern-either:
          - pattern: re.$USE($PATTERN, ...)
          - patterns:
              - pattern: $NAME = $PATTERN
              - metavariable-regex: {metavariable: $NAME, regex: '(?i).*(pattern|regex)'}
      # A repeated group of one repeated item, with at most optional items beside it: (a+)+ or (\w+\s?)*
      - metavariable-regex:
          metavariable: $PATTERN
          regex: >-
            (?sx)[rb]*["'].*?(?<!\\)\((\?:)?\(?((?<item>\[[^\]]{1,80}\]|\\.|[\w.])[?*])?\(?(?&item)\)?[+*]\)?((?&item)[?*])?\)([+*]|\{\d+,\})(?!\+)
