rules:
  - id: tls-unverified
    weakness: tls-unverified
    patterns:
      - pattern-either:
          - pattern: "tls.Config{..., InsecureSkipVerify: true, ...}"
          - pattern: $CONFIG.InsecureSkipVerify = true
      - pattern-not: "tls.Config{..., VerifyPeerCertificate: $CHECK, ...}"
      - pattern-not: "tls.Config{..., VerifyConnection: $CHECK, ...}"
      # Behind a setting, it is the operator's choice.
      - pattern-not-inside: if ... { ... }

  - id: ssh-host-key
    weakness: tls-unverified
    title: An SSH server's key is not checked
    cwe: 322
    recommendation: Check it with `knownhosts.New` or `ssh.FixedHostKey`.
    patterns:
      - pattern: ssh.InsecureIgnoreHostKey()
      - pattern-not-inside: if ... { ... }

  - id: weak-tls
    weakness: weak-tls
    patterns:
      - pattern-either:
          - pattern: "tls.Config{..., MinVersion: tls.$VERSION, ...}"
          - pattern: $CONFIG.MinVersion = tls.$VERSION
      - pattern-not-inside: "switch $SETTING { case ...: ... }"
      - metavariable-regex:
          metavariable: $VERSION
          regex: Version(SSL30|TLS1[01])$

  - id: jwt-unverified
    weakness: jwt-unverified
    pattern-either:
      - pattern: return jwt.UnsafeAllowNoneSignatureType, nil
      - pattern: $TOKEN.SignedString(jwt.UnsafeAllowNoneSignatureType)
      # The token's claims are filled in even when its signature is wrong.
      - patterns:
          - pattern-either:
              - pattern: $TOKEN, _ := jwt.Parse(...)
              - pattern: $TOKEN, _ := jwt.ParseWithClaims(...)
          - pattern-not-inside: |
              $TOKEN, _ := $PARSED
              ...
              if <... $TOKEN.Valid ...> { ... }
          - pattern-not-inside: |
              $TOKEN, _ := $PARSED
              ...
              if $START; <... $TOKEN.Valid ...> { ... }

  - id: jwt-decoded-only
    weakness: jwt-unverified
    # Reading a claim to choose the key, or a token that came over TLS from its issuer, is fine.
    severity: medium
    pattern-either:
      - pattern: $PARSER.ParseUnverified(...)
      - pattern: $TOKEN.UnsafeClaimsWithoutVerification(...)
      - pattern: jwt.ParseInsecure(...)
      - pattern: jwt.WithVerify(false)

  - id: hardcoded-key
    weakness: hardcoded-key
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $TOKEN.SignedString([]byte("..."))
              - pattern: $PACKAGE.NewCookieStore([]byte("..."), ...)
              - pattern: cookie.NewStore([]byte("..."), ...)
              - pattern: securecookie.New([]byte("..."), ...)
              - pattern: csrf.Protect([]byte("..."), ...)
              - pattern: aes.NewCipher([]byte("..."))
              - pattern: hmac.New($HASH, []byte("..."))
              - pattern: 'echojwt.Config{..., SigningKey: []byte("..."), ...}'
          - pattern-not: $FUNCTION(..., []byte(""), ...)
      - patterns:
          - pattern-either:
              - pattern: var $KEY = []byte("$TEXT")
              - pattern: $KEY := []byte("$TEXT")
          - metavariable-regex:
              metavariable: $KEY
              regex: (?i)\w*((jwt|signing|session|hmac|encryption|aes|cookie|token)_?secret|(jwt|signing|secret|hmac|encryption|aes)_?key)$
          - metavariable-regex:
              metavariable: $TEXT
              regex: .{4}

  - id: weak-password-hash
    weakness: weak-password-hash
    patterns:
      - pattern-either:
          - pattern: md5.Sum([]byte($PASSWORD))
          - pattern: sha1.Sum([]byte($PASSWORD))
          - pattern: sha256.Sum256([]byte($PASSWORD))
          - pattern: sha512.Sum512([]byte($PASSWORD))
          - patterns:
              - pattern-inside: |
                  $HASH := $PACKAGE.New()
                  ...
              - metavariable-regex:
                  metavariable: $PACKAGE
                  regex: (crypto/)?(md5|sha1|sha256|sha512)$
              - pattern: $HASH.Write([]byte($PASSWORD))
      - metavariable-regex:
          metavariable: $PASSWORD
          regex: (?i).*(passw(or)?d|\bpwd|\bpass)\b
      # Digests that make a comparison take constant time, or feed a slow hash
      - pattern-not-regex: (?m)^.{1,200}$(?=(\n(?!\}).{0,200}){1,12}?(ConstantTimeCompare|bcrypt\.))

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      - pattern: des.NewCipher(...)
      - pattern: des.NewTripleDESCipher(...)
      - pattern: rc4.NewCipher(...)
      - pattern: cipher.NewCBCEncrypter($BLOCK, []byte("..."))
      - pattern: cipher.NewCTR($BLOCK, []byte("..."))
      - patterns:
          - pattern: rsa.GenerateKey($RANDOM, $BITS)
          - metavariable-comparison:
              comparison: $BITS < 2048

  - id: weak-random
    weakness: weak-random
    patterns:
      - pattern-regex: (?s)\n(import)?[ \t]+"math/rand(/v2)?".*
      - pattern: rand.$DRAW(...)
      - metavariable-regex:
          metavariable: $DRAW
          regex: (Int[nN]|Int(31|32|63|64)[nN]?|Uint(32|64)|Read)$
      - pattern-either:
          - pattern-inside: func $NAME(...) $RESULT { ... }
          - pattern-inside: func ($SELF $OWNER) $NAME(...) $RESULT { ... }
          - pattern-inside: $NAME := $VALUE
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i)\w*(token|secret|password|otp|nonce|salt|session_?id|api_?key|(reset|verif\w+|auth)_?code)$
