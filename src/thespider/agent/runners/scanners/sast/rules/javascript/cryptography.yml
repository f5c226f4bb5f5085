rules:
  - id: fast-password-hash
    weakness: weak-password-hash
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $CRYPTO.createHash(...).update($PASSWORD, ...)
              - pattern: createHash(...).update($PASSWORD, ...)
              - patterns:
                  - pattern: $HASH($PASSWORD, ...)
                  - metavariable-regex: {metavariable: $HASH, regex: '(?i)(\w+\.)?(md5|sha1|sha256|sha512)$'}
          - metavariable-regex: {metavariable: $PASSWORD, regex: '(?i).*(passw(or)?d|\bpwd\b|\bpass\b)(?!_?(reset|token))'}
          - pattern-not-regex: (?si)\A.*?pwned.*
          # Shortened before a slow hash
          - pattern-not-regex: (?s)\A(?=.*?(?:bcrypt|\brounds\b)).*?\bpassword = [\w.]{0,20}createHash\(.sha(?:256|512).*
      - patterns:
          - pattern-regex: \bcreateHash\(["'](?i:md5|sha-?(?:1|256|512))["']\)
          - pattern-inside: function $FUNCTION(...) { ... }
          - metavariable-regex: {metavariable: $FUNCTION, regex: '(?i)(hash|encrypt)_?pass(word)?$'}
          - pattern-not-regex: (?si)\A.*?(?:pwned|bcrypt|argon|scrypt|pbkdf).*
      - pattern-regex: \bbcrypt\w{0,2}\.(?:hash(?:Sync)?\([^,()\n]{1,60},\s?|genSalt(?:Sync)?\()[1-7]\s?[,)]

  - id: plaintext-password
    weakness: plaintext-password
    pattern-either:
      # A stored password is compared with the one that was typed.
      - patterns:
          - pattern-either:
              - pattern: $RECORD.password === $TYPED
              - pattern: $RECORD.password !== $TYPED
              - pattern: $RECORD.password == $TYPED
              - pattern: $RECORD.password != $TYPED
              - pattern: $TYPED === $RECORD.password
              - pattern: $TYPED !== $RECORD.password
              - pattern: $TYPED == $RECORD.password
              - pattern: $TYPED != $RECORD.password
          - metavariable-regex: {metavariable: $RECORD, regex: '(?i)(u|\w*(user|account|admin|row|result|found)\w*)(\[0\])?$'}
          - metavariable-regex: {metavariable: $TYPED, regex: '(?i)((req\.)?body\.|credentials\.)?(current|old)?_?(password|pass|pwd)$'}
      - patterns:
          - pattern-either:
              - pattern-regex: (?i)\binsert\s+into\s+\W?\w{0,20}(?:users?|accounts?)\W?\s?\([^()]{0,200}\bpassword\b[^()]{0,200}\)\s{1,40}values
              - pattern-regex: (?i)\bupdate\s+\W?users?\W?\s+set\s+password\s?=
              - pattern-regex: (?i)\bwhere\s[^\n]{1,120}\sand\s+password\s?=
              - pattern-regex: \.findOne\(\{[^{}]{0,99}(?:\{[^{}]{0,99})?\bpassword(?::\s?(?:req\.body\.)?password)?\s{0,40}[,}]
          - pattern-not-regex: (?si)\A.*?(?:hash|crypt|argon|md5|sha\d|pbkdf).*

  - id: hardcoded-key
    weakness: hardcoded-key
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $JWT.sign($PAYLOAD, $KEY, ...)
              - pattern: jwt.verify($TOKEN, $KEY, ...)
              - pattern: $CRYPTO.createHmac($ALGORITHM, $KEY)
              - pattern: $CRYPTO.createCipheriv($ALGORITHM, $KEY, ...)
              - pattern: $CRYPTO.AES.encrypt($TEXT, $KEY, ...)
              - pattern: cookieParser($KEY)
              - pattern: "cookieSession({keys: [$KEY, ...]})"
              - pattern: $APP.keys = [$KEY, ...]
          - metavariable-regex: {metavariable: $KEY, regex: '([\w.]+ *(\|\||\?\?) *)?["''](?!hex|base64)[^"'']+["'']$'}
          - focus-metavariable: $KEY
      - pattern-regex: |-
          (?xm)^(?![ \t]*+[/*])[^\n]{0,200}?\K
          \b(?i:(?:jwt|session|cookie|token|auth|app|signing|encryption|crypto|hmac|access_?token|refresh_?token)_?(?:secret(?:_?key)?)
            |(?:jwt|signing|encryption|crypto|hmac|aes)_?key|secret(?:_?key|OrKey)?)
          ["']?\s?[:=]\s?(?:process\.env\.\w{1,60}\s{0,20}(?:\|\||\?\?)\s{0,20})?
          (?P<QUOTE>["'])(?![A-Z_]++["']|Secret|[<$*/])[^"'\n]{3,200}(?P=QUOTE)(?![ ]?\+)
      # A constant of any name that a token is signed with
      - pattern-regex: \b(?:const|let|var)\s(?P<NAME>\w++)\s?=\s?["'][^"'\n]{3,}+["'](?=(?s:.{0,5000}?)\bjwt\.(?:sign|verify)\([^;]{1,200}?,\s{0,20}(?P=NAME)\s{0,20}[,)])
      - pattern-regex: \bprocess\.env\.\w{0,40}SECRET(?:_KEY)?\s{0,20}(?:\|\||\?\?)\s{0,20}["'][^"'\n]{3,200}["']
    paths: &not-text {exclude: ["*i18n*", "locale*", "lang", "*.mock.*", "mock", "mocks", "*.stories.*"]}

  - id: hardcoded-password
    weakness: hardcoded-password
    severity: medium
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: "({host: $HOST, password: $PASSWORD})"
              - pattern: "({HOST: $HOST, PASSWORD: $PASSWORD})"
              - pattern: "({username: '...', password: $PASSWORD})"
              - pattern: "({userName: '...', password: $PASSWORD})"
              - pattern: "({email: '...', password: $PASSWORD})"
              - pattern: "({database: $DATABASE, password: $PASSWORD})"
              - pattern: "({user: '...', pass: $PASSWORD})"
              - pattern: new Sequelize($DATABASE, $USER, $PASSWORD, ...)
          - metavariable-regex: {metavariable: $PASSWORD, regex: '([\w.]+ *(\|\||\?\?) *)?["''](?!(\w+\.)*[pP]assword["'']|\$2|string|required)[^"'' ]{3,}["'']$'}
          - focus-metavariable: $PASSWORD
      # An administrator's account that the application makes for itself
      - pattern-regex: (?i)\binsert\s(?:or\signore\s)?into\s\W?users?\W?\s?\([^()]{0,99}\bpassword\b[^()]{0,99}\)\s{1,40}values\s{0,40}\((?:\d{1,9},\s?)?'admin',\s?'(?!\$)[^'\s]{3,60}'
      - pattern-regex: (?<!typeof )(?<![\w.])(?:\w{1,20}\.){0,2}(?i:passw(?:or)?d|api_?key)\s?[!=]==?\s?["'](?!string|undefined)[^"'\s]{3,99}["']
      - pattern-regex: \b(?:const|let|var)\s(?i:(?:admin|db|root|default|master)_?pass(?:word)?)\s?=\s?(?:process\.env\.\w{1,60}\s?\|\|\s?)?["'][^"'\s]{3,99}["']
    paths: *not-text

  - id: weak-random
    weakness: weak-random
    pattern-either:
      - patterns:
          - pattern: Math.random()
          - pattern-either:
              - pattern-inside: $NAME = $VALUE
              - pattern-inside: "({$NAME: <... Math.random() ...>})"
              - pattern-inside: function $NAME(...) { ... }
          - metavariable-regex:
              metavariable: $NAME
              regex: (?i)(?!.*(for|from|by)_?token)[\w.]*(token|secret|password|otp|nonce|salt|api_?key|session_?id|(reset|verification|auth|invite|recovery)_?code)$
      # A code of four to eight digits
      - pattern-regex: (?i)(?:code|pin|otp)\s?[=:]\s?(?:String\()?Math\.floor\((?:10{3,7} \+ Math\.random\(\)|Math\.random\(\) \* [19]0{3,8})
      # A token that only encodes who the user is
      - pattern-regex: (?i)\b(?:reset_?|session_?|auth_?)?token\s?=\s?Buffer\.from\((?![^\n]{0,200}(?:random|secret|pass|key))[^\n]{0,99}\b(?:user|email)[^\n]{0,99}\.toString\(.base64
      # A token that is the time, or the hash of something known
      - pattern-regex: (?i)(?:token|otp|session_?id|reset_?code)\s?(?:={1,3}|:)\s?(?:Date\.now\(\)\.toString|(?:md5|sha1)\((?![^\n]{0,99}(?:random|secret|token))|[^\n]{0,40}(?:createHash|Buffer\.from)\((?![^\n]{0,200}random)[^\n]{0,99}Date\.now)

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      - pattern: $CRYPTO.createCipher(...)
      - patterns:
          - pattern-either:
              - pattern: $CRYPTO.createCipheriv("$ALGORITHM", ...)
              - pattern: createCipheriv("$ALGORITHM", ...)
          - metavariable-regex: {metavariable: $ALGORITHM, regex: '(?i)des|rc[24]|bf|blowfish|.*ecb'}
      - pattern: $CRYPTO.createCipheriv($ALGORITHM, $KEY, "...")
      - pattern: $CRYPTO.createCipheriv($ALGORITHM, $KEY, Buffer.alloc(...))
      - pattern-regex: \bCryptoJS\.(?:(?:DES|TripleDES|RC4)\.encrypt|mode\.ECB)\b

  - id: weak-hash
    weakness: weak-hash
    pattern-regex: \bcreateHash\(["'](?i:md[45]|sha-?1)["']\)

  - id: tls-unverified
    weakness: tls-unverified
    pattern-regex: (?m)^(?![ \t]*+[/*])[^\n]{0,200}?\K(?:\b(?:rejectUnauthorized|strictSSL):\s?false|\bNODE_TLS_REJECT_UNAUTHORIZED["'\]]{0,2}\s?=\s?["']?0)

  - id: weak-tls
    weakness: weak-tls
    pattern-regex: \b(?:minVersion|secureProtocol):\s?["'](?:TLSv1(?:\.1|_method|_1_method)?|SSLv[23]_method)["']
