rules:
  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: jwt.decode(..., verify=False, ...)
      - pattern: jwt.get_unverified_claims(...)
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
          - patterns:
              - pattern: jwt.encode($CLAIMS, ...)
              - pattern-inside: |
                  $CLAIMS = {..., $KEY: $VALUE, ...}
                  ...
              - pattern-inside:
                  patterns:
                    - pattern: "def $FUNCTION(...): ..."
                    - pattern-not-regex: '["'']exp["'']|\bexp=|\*\*|\.update\('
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
      - pattern-not-inside:
          patterns:
            - pattern: "class $CLASS(...): ..."
            - metavariable-regex: {metavariable: $CLASS, regex: 'Test'}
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
          regex: '(?i).*(token(?!iz|s)|secret|passw|salt|nonce|(\b|_)(t?otp|pin)(\b|_)|session_?(id|key)|api_?key|(reset|verif\w+|auth)_?code|reset|forgot)'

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

  - id: broken-hash-for-security
    weakness: weak-hash
    title: A token or signature is made with a broken hash function
    severity: medium
    recommendation: Draw tokens with `secrets`, and sign with HMAC-SHA-256.
    patterns:
      - pattern-either:
          - pattern: hashlib.md5(...)
          - pattern: hashlib.sha1(...)
          - pattern: MD5.new(...)
      - pattern-not: $HASH(..., usedforsecurity=False)
      - pattern-not-regex: '(?i)passw|pwd|random'
      - pattern-inside:
          patterns:
            - pattern: "def $FUNCTION(...): ..."
            - metavariable-regex: {metavariable: $FUNCTION, regex: '(?i).*(token|(\b|_)sign(_|ature|$)|reset|forgot|session|encrypt|api_?key)'}

  - id: secret-prefix-hash
    weakness: weak-cipher
    title: A hash of a secret and a message can be extended without the secret
    recommendation: Sign with `hmac`.
    pattern-sources:
      - patterns:
          - pattern: $SECRET + $MESSAGE
          - metavariable-regex: {metavariable: $SECRET, regex: '(?i)[\w.]*secret(_?key)?$'}
    pattern-sinks:
      - patterns:
          - pattern: hashlib.$HASH($TEXT)
          - metavariable-regex: {metavariable: $HASH, regex: '(md5|sha1|sha256|sha512)$'}

  - id: slow-regex
    weakness: regex-injection
    title: A regular expression can take exponential time
    recommendation: Rewrite it so that a repeated group cannot match the same text in several ways.
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:[+*?\]]\)[+*{])).*'
      - pattern: re.$USE($PATTERN, ...)
      # A repeated group of one repeated item, with at most optional items beside it: (a+)+ or (\w+\s?)*
      # Or one whose repeated item takes in the letters that follow it: ([\w.]*[a-z])*
      - metavariable-regex:
          metavariable: $PATTERN
          constant-propagation: true
          regex: >-
            (?sx).*?(?<!\\)\((\?:)?\(?
            (((?<item>\[[^\]]{1,80}\]|\\.|[\w.])[?*])?\(?(?&item)\)?[+*]\)?((?&item)[?*])?
            |(\\w|\.|\[(?!\^)[^\]]{0,40}(\\w|a-z)[^\]]{0,40}\])[+*](\\w|\[(?!\^)[^\]]{0,40}a-z[^\]]{0,40}\])\+?)
            \)([+*]|\{\d+,\})(?!\+)
