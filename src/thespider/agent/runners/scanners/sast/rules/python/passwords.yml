rules:
  - id: fast-password-hash
    weakness: weak-password-hash
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: hashlib.$HASH($TEXT, ...)
              - pattern: $HASH($TEXT)
              - pattern: $HASH.new($TEXT)
          - metavariable-regex: {metavariable: $HASH, regex: '(?i)(md5|sha1|sha224|sha256|sha384|sha512|sha3_\d+)$'}
          - metavariable-regex: {metavariable: $TEXT, regex: '(?is).*(passw|pwd|\bpw\b)'}
          - pattern-not-inside:
              patterns:
                - pattern: "def $FUNCTION(...): ..."
                - metavariable-regex: {metavariable: $FUNCTION, regex: '(?i).*(pwned|breach|digest_auth)'}
      - patterns:
          - pattern: $NAME = hashlib.$HASH(...).hexdigest()
          - metavariable-regex: {metavariable: $NAME, regex: '(?i).*(passw|pwd)'}
      - pattern: PASSWORD_HASHERS = ["=~/.*(MD5|SHA1)PasswordHasher/", ...]
      - pattern: generate_password_hash(..., method="=~/(md5|sha\d+|plain)$/", ...)
      - pattern: CryptContext(..., schemes=["=~/(plaintext|hex_|md5|des_)/", ...], ...)
    paths: &not-tests
      exclude: ["test*.py", "*_test.py", conftest.py]

  - id: plaintext-password
    weakness: plaintext-password
    severity: medium
    confidence: high
    paths: *not-tests
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:password)).*'
      - pattern-either:
          # Stored, or looked up, through a model
          - patterns:
              - pattern-either:
                  - pattern: $STORE(..., password=$PASSWORD, ...)
                  - pattern: $STORE.password = $PASSWORD
                  - pattern: $STORE.password == $PASSWORD
                  - pattern: $STORE.password != $PASSWORD
                  - pattern: $PASSWORD == $STORE.password
                  - pattern: $STORE["password"] == $PASSWORD
                  - pattern: $STORE["password"] != $PASSWORD
              - metavariable-regex:
                  metavariable: $STORE
                  regex: '(?i)(\w+\.)*(\w*(user|account|customer|member)s?|\w+\.objects\.(create|get|filter)|filter_by)$'
              - metavariable-regex: {metavariable: $PASSWORD, regex: '(?i)(?!["''])[\w.\[\]("'']*(passw|pwd)'}
          # In SQL
          - patterns:
              - pattern-either:
                  - pattern: $CURSOR.execute($SQL, ...)
                  - pattern: $QUERY = $SQL
              - metavariable-regex:
                  metavariable: $SQL
                  regex: >-
                    (?six)\(?\s*f?["']+\s*(insert\s+into\s+\w+\s*\([^)]*\bpassword\b[^)]*\)\s*values\s*\([^)]*[?%{:+]
                    |update\s+\w+\s+set\s+password\s*=|select\b.{0,200}\bwhere\b.{0,200}\bpassword\s*=)
      - pattern-inside:
          patterns:
            - pattern: "def $FUNCTION(...): ..."
            - pattern-not-regex: '(?i)hash|crypt|argon|pbkdf|md5|sha\d|digest|(make|set|check)_password'

  - id: password-in-code
    weakness: hardcoded-password
    paths: *not-tests
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:(?i:pass|pwd|secret|key|token)\w*\W{0,3} [=!]= ["\x27]|set_password|password_hash\(|create_superuser)).*'
      - pattern-either:
          - patterns:
              - pattern-either:
                  - pattern: $NAME == $LITERAL
                  - pattern: $NAME != $LITERAL
              - metavariable-regex:
                  metavariable: $NAME
                  regex: '(?i)[\w.\[("'']*(password|passwd|pwd|\bpass|secret|api_?key|(auth|access|admin)_?token)["''\])]*$'
          - pattern: $USER.set_password($LITERAL)
          - pattern: generate_password_hash($LITERAL, ...)
          - pattern: $USERS.create_superuser($LOGIN, $EMAIL, $LITERAL)
      - metavariable-regex: {metavariable: $LITERAL, regex: '["''][^"''*]{3,}.$'}

  - id: password-logged
    weakness: sensitive-logging
    paths: *not-tests
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:(?i:print|log\w*\.\w+)\([^\n]{0,200}(?i:passw|secret_key|_token))).*'
      - pattern-either:
          - pattern: print(...)
          - patterns:
              - pattern: $LOGGER.$LEVEL(...)
              - metavariable-regex: {metavariable: $LOGGER, regex: '(?i)(\w+\.)*_?(log|logger|logging)$'}
      - pattern-either:
          - pattern: $WRITE(..., $SECRET, ...)
          - pattern: $WRITE(f"...{$SECRET}...", ...)
          - pattern: $WRITE($TEXT + $SECRET, ...)
          - pattern: $WRITE($TEXT % $SECRET, ...)
          - pattern: $WRITE($TEXT % (..., $SECRET, ...), ...)
          - pattern: $WRITE($TEXT.format(..., $SECRET, ...), ...)
      - metavariable-regex:
          metavariable: $SECRET
          regex: '(?i)(?!["'']|\w*(has|is)_)[\w.\[("'']*(password|passwd|secret_key|(access|auth|reset|refresh)_token)["''\])]*$'

  - id: user-enumeration
    weakness: user-enumeration
    paths: *not-tests
    patterns:
      - pattern-regex: >-
          (?ix)["'][^"'\n]{0,40}\b((user(\s?name)?|account|e-?mail)\b[^"'\n]{0,30}(not\s(found|exist|registered)|n.{1,2}t\sexist)
          |(no\ssuch|unknown)\s(user|account|e-?mail)|(invalid|incorrect|wrong)\s(user(\s?name)?)[.!]?["'])
      - pattern-inside:
          patterns:
            - pattern: "def $FUNCTION(...): ..."
            - metavariable-regex: {metavariable: $FUNCTION, regex: '(?i).*(log_?in|sign_?in|authenticate|forgot|reset_?pass|password_?reset)'}
      - pattern-not-inside: log.$LEVEL(...)
      - pattern-not-inside: logger.$LEVEL(...)

  - id: no-rate-limit
    weakness: no-rate-limit
    paths: *not-tests
    patterns:
      - pattern-inside:
          patterns:
            - pattern-either:
                - pattern: |
                    @$APP.$ROUTE("=~/^//", ...)
                    def $VIEW(...): ...
                - pattern: "def $VIEW(request, ...): ..."
            - pattern-not-regex: '(?i)limiter|rate_?limit|throttl|attempt|lock|captcha|fail\w*_(count|login)'
      # Its name, if its body speaks of a password
      - pattern-regex: >-
          (?ix)\bdef\ (?:(?:do|user|api|admin)_?)?(?:log_?in|sign_?in)(?:_?(?:view|user|post|for_access_token))?
          (?=\((?:[^\n]|\n(?![\w@]))*?passw)

  - id: no-password-rules
    weakness: no-rate-limit
    title: Any password is accepted
    cwe: 521
    recommendation: Require a minimum length, and refuse common passwords.
    paths: *not-tests
    pattern: AUTH_PASSWORD_VALIDATORS = []
