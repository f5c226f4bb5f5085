rules:
  - id: plaintext-password
    weakness: plaintext-password
    pattern: NoOpPasswordEncoder.getInstance()

  - id: password-hash
    weakness: weak-password-hash
    severity: medium
    pattern-either:
      - pattern: new MessageDigestPasswordEncoder(...)
      - pattern: new Md4PasswordEncoder()
      - pattern: new Md5PasswordEncoder()
      - pattern: new StandardPasswordEncoder(...)
      - patterns:
          - pattern-either:
              - pattern: (java.security.MessageDigest $DIGEST).digest($PASSWORD)
              - pattern: (java.security.MessageDigest $DIGEST).update($PASSWORD)
              - pattern: MessageDigest.getInstance(...).digest($PASSWORD)
              - pattern: DigestUtils.$HASH($PASSWORD)
              - pattern: Hashing.$HASH().hashString($PASSWORD, ...)
          - metavariable-regex: {metavariable: $PASSWORD, regex: '(?is).{0,100}(password|passwd|pwd)\b'}
          # A protocol such as HTTP Digest fixes the hash of its answer to a challenge, which is not stored
          - pattern-not-inside:
              patterns:
                - pattern: $RETURNS $METHOD(..., $TYPE $NONCE, ...) { ... }
                - metavariable-regex: {metavariable: $NONCE, regex: '(?i)\w*(nonce|challenge)$'}

  - id: weak-hash
    weakness: weak-hash
    pattern-either:
      - pattern: java.security.MessageDigest.getInstance("=~/(?i)(MD[245]|SHA-?1?)$/", ...)
      - patterns:
          - pattern-either:
              - pattern: DigestUtils.$HASH(...)
              - pattern: Hashing.$HASH()
          - metavariable-regex: {metavariable: $HASH, regex: '(md[25]|sha1?(Hex)?$|get(Md[25]|Sha1)Digest)'}

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      # "AES" with no mode is ECB
      - pattern: javax.crypto.Cipher.getInstance("=~/(?i)(DES|TripleDES|RC[24]|ARCFOUR|Blowfish|AES(_[0-9]+)?($|.ECB)|PBEWith.*And(DES|RC)|RSA.*NoPadding)/", ...)
      - pattern: javax.crypto.KeyGenerator.getInstance("=~/(?i)(DES|DESede|TripleDES|RC[24]|ARCFOUR|Blowfish)$/", ...)
      - pattern: new javax.crypto.NullCipher()

  - id: short-key
    weakness: weak-cipher
    title: "An RSA or DSA key is too short"
    cwe: 326
    recommendation: "Use at least 2,048 bits."
    patterns:
      - pattern-inside: |
          $GENERATOR = KeyPairGenerator.getInstance("=~/(RSA|DSA)$/", ...);
          ...
      - pattern: $GENERATOR.initialize($BITS, ...)
      - metavariable-comparison: {metavariable: $BITS, comparison: $BITS < 2048}

  - id: fixed-iv
    weakness: weak-cipher
    title: "Each message is encrypted with the same initialization vector"
    cwe: 329
    recommendation: "Take a new vector from `SecureRandom` for each message, and store it with the ciphertext."
    pattern-either:
      - pattern: new IvParameterSpec("...".getBytes(...))
      - pattern: new IvParameterSpec(new byte[$SIZE])
      - pattern: new GCMParameterSpec($BITS, "...".getBytes(...))
      - pattern: new GCMParameterSpec($BITS, new byte[$SIZE])

  - id: hardcoded-key
    weakness: hardcoded-key
    patterns:
      - pattern-either:
          - pattern: new SecretKeySpec("=~/./".getBytes(...), ...)
          - pattern: Keys.hmacShaKeyFor("=~/./".getBytes(...))
          - pattern: Keys.hmacShaKeyFor(Decoders.$ENCODING.decode("=~/./"))
          - pattern: $BUILDER.signWith($ALGORITHM, "=~/./")
          - pattern: $BUILDER.signWith($ALGORITHM, "=~/./".getBytes(...))
          - pattern: $PARSER.setSigningKey("=~/./")
          - pattern: $PARSER.setSigningKey("=~/./".getBytes(...))
          - pattern: Algorithm.HMAC256("=~/./")
          - pattern: Algorithm.HMAC384("=~/./")
          - pattern: Algorithm.HMAC512("=~/./")
          - pattern: new MACSigner("=~/./")
          - pattern: $HTTP.rememberMe().key("=~/./")
      # The engine takes a private field for a constant, also when Spring fills it in
      - pattern-not-inside:
          pattern-regex: '(?s)\A.*?@Value\("[^"]{0,200}"\)\s+private String \w+ =.*'
    paths: &not-tests
      exclude: ["**/src/test/**", "*Test.java", "*Tests.java", "*IT.java"]

  - id: hardcoded-password
    weakness: hardcoded-password
    severity: medium
    pattern-either:
      - pattern: java.sql.DriverManager.getConnection($URL, $USER, "=~/./")
      - pattern: User.withDefaultPasswordEncoder(). ... .password("=~/./")
      - pattern: $BUILDER.password("=~/[{]noop[}]./")
      - pattern: $BUILDER.password($ENCODER.encode("=~/./"))
      - pattern: $ENVIRONMENT.put(Context.SECURITY_CREDENTIALS, "=~/./")
    paths: *not-tests

  - id: predictable-secret
    weakness: weak-random
    options: {taint_assume_safe_booleans: true, taint_assume_safe_indexes: false}
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern: new java.util.Random(...)
              - pattern: java.lang.Math.random()
              - pattern: Math.random()
              - pattern: ThreadLocalRandom.current()
              - pattern: (java.util.Random $GENERATOR).$NEXT(...)
          - pattern-not-inside:
              pattern-regex: '(?s)\A.*?\bRandom \w+\s*=\s*(new )?[\w.]*SecureRandom.*'
    pattern-propagators:
      - {pattern: $GENERATOR.nextBytes($BYTES), from: $GENERATOR, to: $BYTES}
      - {pattern: $TEXT.append($PART), from: $PART, to: $TEXT}
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $NAME = $VALUE
              - pattern: $RECORD.$NAME($VALUE)
              - patterns:
                  - pattern-inside: $RETURNS $NAME(...) { ... }
                  - pattern: return $VALUE;
          - metavariable-regex:
              metavariable: $NAME
              regex: '(?i)\w*(token|password|secret|salt|nonce|otp|session_?(id|key)|api_?key|(reset|verif\w+|activation|confirm\w*|auth)_?(code|key))$'
          - focus-metavariable: $VALUE
      - patterns:
          - pattern: new $COOKIE($NAME, $VALUE)
          - metavariable-regex: {metavariable: $COOKIE, regex: '[\w.]*Cookie$'}
          - focus-metavariable: $VALUE
    paths: *not-tests

  - id: predictable-generator
    weakness: weak-random
    title: "A predictable random generator is used"
    severity: low
    confidence: low
    recommendation: "Use `SecureRandom` if someone could gain from guessing the value. Otherwise dismiss this finding."
    pattern-either:
      - pattern: new java.util.Random(...)
      - pattern: java.lang.Math.random()
      - pattern: Math.random()
    paths: *not-tests
