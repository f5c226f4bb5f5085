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
    paths: *not-tests
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:password)).*'
      - pattern-either:
          # Stored, or looked up, through a model
          - patterns:
              - pattern-either:
                  - pattern: $STORE(..., password=$PASSWORD, ...)
                  - pattern: $STORE.password = $PASSWORD
                  - pattern: '$STORE.update({..., "password": $PASSWORD, ...})'
                  - pattern: '$STORE.insert_one({..., "password": $PASSWORD, ...})'
              - metavariable-regex:
                  metavariable: $STORE
                  regex: '(?is)(\w+\.)*(\w*(user|account|customer|member)s?|\w+\.objects\.create|user\.query\..*)$(?<!create_user|superuser|authenticate_user|login_user)'
              - &is-password
                metavariable-regex: {metavariable: $PASSWORD, regex: '(?i)(?!["''])[\w.\[\]("'']*(passw|pwd)'}
          # In SQL
          - patterns:
              - pattern-either:
                  - pattern: $CURSOR.execute($SQL, ...)
                  - pattern: $QUERY = $SQL
              - metavariable-regex:
                  metavariable: $SQL
                  regex: >-
                    (?six)\(?\s*f?["']+\s*(insert\s+into\s+\w+\s*\([^)]*\bpassword\b[^)]*\)\s*values\s*\([^)]*[?%{:+]
                    |update\s+\w+\s+set\s+password\s*=)
      - &not-hashed
        pattern-inside:
          patterns:
            - pattern: "def $FUNCTION(...): ..."
            - pattern-not-regex: '(?i)hash|crypt|argon|pbkdf|md5|sha\d|digest|(make|set|check|verify)_password'

  - id: plaintext-password-check
    weakness: plaintext-password
    title: Passwords are compared as they were typed, so they are stored that way
    severity: medium
    paths: *not-tests
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:password)).*'
      - pattern-either:
          - patterns:
              - pattern-either:
                  - pattern: $STORE.password == $PASSWORD
                  - pattern: $STORE.password != $PASSWORD
                  - pattern: $PASSWORD == $STORE.password
                  - pattern: $STORE["password"] == $PASSWORD
                  - pattern: $STORE["password"] != $PASSWORD
                  - pattern: $STORE.filter_by(..., password=$PASSWORD, ...)
                  - pattern: $STORE.objects.$FIND(..., password=$PASSWORD, ...)
              - metavariable-regex: {metavariable: $STORE, regex: '(?i)[\w.]*(user|account|customer|member|login)'}
              - *is-password
          - patterns:
              - pattern-either:
                  - pattern: $CURSOR.execute($SQL, ...)
                  - pattern: $QUERY = $SQL
              - metavariable-regex:
                  metavariable: $SQL
                  regex: '(?is)\(?\s*f?["'']+\s*select\b.{0,200}\bwhere\b.{0,200}\bpassword\s*='
      - *not-hashed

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
                  regex: '(?i)(?![\w.]*user\.password)[\w.\[("'']*(password|passwd|pwd|\bpass|secret|api_?key|(auth|access|admin)_?token)["''\])]*$'
          - pattern: $USER.set_password($LITERAL)
          - pattern: generate_password_hash($LITERAL, ...)
          - pattern: $USERS.create_superuser($LOGIN, $EMAIL, $LITERAL)
      - metavariable-regex: {metavariable: $LITERAL, regex: '["''][^"''*]{3,}.$'}

  - id: seeded-account
    weakness: hardcoded-password
    title: An account is created with a password that is in the code
    severity: medium
    paths: *not-tests
    pattern-either:
      - pattern-regex: >-
          (?ix)\binsert\s+(?:or\s+\w+\s+)?into\s+\w*(?:user|account|admin)\w*\s*
          (?:\([^()]*passw[^()]*\)\s*values\s*\((?:\s*\w+\s*,)?|values\s*\((?:\s*\w+\s*,)?)
          \s*(["'])[\w@.\ -]+\1\s*,\s*(["'])[^"'{}%\n]{3,}\2\s*[,)]
      - patterns:
          - pattern-either:
              - pattern: $CREATE($NAME, $LITERAL, ...)
              - pattern: $CREATE(..., password=$LITERAL, ...)
          - pattern-regex: '(?s)\A(?=.*?(?:(?:User|_user)\(\s*(?:\w+=)?["\x27])).*'
          - metavariable-regex: {metavariable: $CREATE, regex: '(\w+\.)*(User|(create|register|add)_user)$'}
          - metavariable-regex: {metavariable: $LITERAL, regex: '["''][^"''@ ]{3,}.$'}

  - id: password-table
    weakness: hardcoded-password
    title: Accounts and their passwords are listed in the code
    severity: medium
    paths: *not-tests
    pattern-regex: '(?im)^\w*(?:users|credentials|accounts|passwords)\w* = \{[^{}]{0,500}?["''](?:admin|root)["'']: *["''][^"''$ ]{3,30}["'']'

  - id: password-in-address
    weakness: data-exposure
    title: A password is sent in the address, where logs and the browser's history keep it
    cwe: 598
    recommendation: Take it from the body of a POST request.
    paths: *not-tests
    pattern-regex: '\brequest\.(?:args|GET|query_params)(?:\.get\(|\[)["''](?:new_)?passw(?:or)?d["'']'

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
          |(no\ssuch|unknown)\s(user|account|e-?mail)|(invalid|incorrect|wrong)\s(user(\s?name)?|e-?mail)[.!]?["']
          |(?<=["'])(user\s?name|e-?mail)\s(is\s)?(incorrect|invalid|wrong)[.!]?["']|no\s(user|account)\s(found|with|exists))
      - pattern-inside:
          patterns:
            - pattern: "def $FUNCTION(...): ..."
            - metavariable-regex: {metavariable: $FUNCTION, regex: '(?i).*(log_?in|sign_?in|auth$|authenticate|sessions?_|forgot|recover|reset_?pass|password_?reset)'}
      - pattern-not-inside:
          patterns:
            - pattern: $LOGGER.$LEVEL(...)
            - metavariable-regex: {metavariable: $LOGGER, regex: '(?i)(\w+\.)*_?(log|logger|logging)$'}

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
          (?=\((?:[^\n]|\n(?![\w@]))*?(?:["']passw\w*["'](?!:)|\.password\b))

  - id: no-password-rules
    weakness: no-rate-limit
    title: Any password is accepted
    cwe: 521
    recommendation: Require a minimum length, and refuse common passwords.
    paths: *not-tests
    pattern: AUTH_PASSWORD_VALIDATORS = []
