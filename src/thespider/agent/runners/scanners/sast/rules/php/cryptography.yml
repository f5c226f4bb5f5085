rules:
  - id: tls-unverified
    weakness: tls-unverified
    patterns:
      - pattern-either:
          - pattern-regex: CURLOPT_SSL_VERIFY(PEER|HOST)\s{0,20}(,|=>)\s?(?i:false|0)\b
          - pattern-regex: "[\"'](verify_peer|sslverify)[\"']\\s{0,20}=>\\s?(?i:false)"
          - pattern: new Client([..., "verify" => false, ...])
          - pattern: $CLIENT->$SEND(..., [..., "verify" => false, ...])
          - pattern: Http::withoutVerifying()
      - pattern-not-regex: (?m)^[ \t]{0,80}(//|#|\*).*
      # Behind a setting, it is the operator's choice.
      - pattern-not-inside: if (...) { ... }

  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: JWT::decode($TOKEN, $KEY, false)
      - pattern: JWT::decode($TOKEN, $KEY, [..., "none", ...])
      - pattern: Configuration::forUnsecuredSigner(...)

  - id: hardcoded-key
    weakness: hardcoded-key
    patterns:
      - pattern-either:
          - pattern: JWT::encode($CLAIMS, "...", ...)
          - pattern: JWT::decode($TOKEN, new Key("...", "=~/^HS/"), ...)
          - pattern: openssl_encrypt($DATA, $CIPHER, "...", ...)
          - pattern: hash_hmac($HASH, $DATA, "...", ...)
          - pattern: env("APP_KEY", "=~/^base64:/")
      - pattern-not: $FUNCTION($FIRST, $SECOND, "", ...)

  - id: hardcoded-password
    weakness: hardcoded-password
    patterns:
      - pattern-either:
          - pattern: mysqli_connect($HOST, $USER, "=~/.../", ...)
          - pattern: mysql_connect($HOST, $USER, "=~/.../", ...)
          - pattern: new mysqli($HOST, $USER, "=~/.../", ...)
          - pattern: new PDO($ADDRESS, $USER, "=~/.../", ...)
          - pattern: $_POST["password"] === "=~/.../"
          - pattern: $_POST["password"] == "=~/.../"

  - id: weak-password-hash
    weakness: weak-password-hash
    patterns:
      - pattern-either:
          - pattern: md5($PASSWORD, ...)
          - pattern: sha1($PASSWORD, ...)
          - pattern: hash("=~/^(md5|sha)/", $PASSWORD, ...)
      - metavariable-regex:
          metavariable: $PASSWORD
          regex: (?i)(?!.*(time\(|rand|uniqid|hash)).*(\$|->|\[["'])\w*(passw(or)?d|pwd|pass)(_?(new|\d))?\b
      - pattern-not-inside: password_hash(...)
      - pattern-not-inside: password_verify(...)
      # Looking the password up in a list of leaked ones
      - pattern-not-inside: strtoupper(sha1(...))

  - id: loose-comparison
    weakness: weak-hash
    title: A secret is compared loosely
    severity: medium
    cwe: 697
    category: authn
    recommendation: Use `hash_equals` or `password_verify`. To `==`, "0e1" equals "0e2", and `true` equals any text.
    patterns:
      - pattern-either:
          - pattern: $SECRET == $OTHER
          - pattern: $OTHER == $SECRET
          - pattern: $SECRET != $OTHER
          - pattern: $OTHER != $SECRET
      - metavariable-regex:
          metavariable: $SECRET
          regex: (?is)(hash_hmac\(|(md5|sha1|hash)\(.*(pass|secret|token)|\$_SESSION\[.\w*(token|secret|otp|nonce).\]$|\$\w+(->|\[.)(password|(api|reset|remember)_?token|api_?key)(.\])?$)
      - metavariable-regex:
          metavariable: $OTHER
          regex: (?i)(?!["'\d]|null$|false$|true$|.*(confirm|repeat|again|2))

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      - pattern: openssl_encrypt($DATA, "=~/(?i)^(des|rc[24]|bf|.*-ecb$)/", ...)
      - pattern: openssl_encrypt($DATA, $CIPHER, $KEY, $OPTIONS, "...", ...)
      - pattern: mcrypt_encrypt(...)

  - id: weak-random
    weakness: weak-random
    patterns:
      - pattern-either:
          - pattern: rand(...)
          - pattern: mt_rand(...)
          - pattern: uniqid(...)
          - pattern: str_shuffle(...)
          - pattern: md5(time())
          - pattern: md5(microtime(...))
      - pattern-either:
          - pattern-inside: $NAME = $VALUE;
          - pattern-inside: function $NAME(...) { ... }
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i).*(token|secret|password|otp|nonce|salt|session_?id|api_?key|(reset|verif\w+|auth|activation)_?(code|key))(["']\])?$
