rules:
  - id: password-hash
    weakness: weak-password-hash
    severity: medium
    recommendation: "Use Identity's `PasswordHasher`, or Argon2, scrypt or bcrypt."
    pattern-sources:
      - patterns:
          - pattern: $ENCODING.GetBytes($PASSWORD)
          - metavariable-regex: {metavariable: $PASSWORD, regex: '(?is).{0,100}(password|passwd|pwd)\b'}
    pattern-sinks:
      - pattern: $HASH.ComputeHash(...)
      - pattern: $HASH.HashData(...)

  - id: weak-hash
    weakness: weak-hash
    pattern-either:
      - pattern: MD5.$METHOD(...)
      - pattern: SHA1.$METHOD(...)
      - pattern: System.Security.Cryptography.MD5.Create()
      - pattern: System.Security.Cryptography.SHA1.Create()
      - pattern: new MD5CryptoServiceProvider()
      - pattern: new SHA1CryptoServiceProvider()
      - pattern: new SHA1Managed()

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      - pattern: DES.Create(...)
      - pattern: TripleDES.Create(...)
      - pattern: RC2.Create(...)
      - pattern: new DESCryptoServiceProvider(...)
      - pattern: new TripleDESCryptoServiceProvider(...)
      - pattern: new RC2CryptoServiceProvider(...)
      - pattern: CipherMode.ECB
      - pattern: $CIPHER.EncryptEcb(...)

  - id: short-key
    weakness: weak-cipher
    title: "An RSA key is too short"
    cwe: 326
    recommendation: "Use at least 2,048 bits."
    patterns:
      - pattern-either:
          - pattern: RSA.Create($BITS)
          - pattern: new RSACryptoServiceProvider($BITS, ...)
      - metavariable-comparison: {metavariable: $BITS, comparison: $BITS < 2048}

  - id: hardcoded-key
    weakness: hardcoded-key
    pattern-sources:
      - pattern: $ENCODING.GetBytes("=~/./")
      - pattern: Convert.FromBase64String("=~/./")
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: new SymmetricSecurityKey($KEY)
              - pattern: new HMACSHA256($KEY)
              - pattern: new HMACSHA512($KEY)
              - pattern: new AesGcm($KEY, ...)
              - pattern: $CIPHER.CreateEncryptor($KEY, $VECTOR)
              - pattern: $CIPHER.Key = $KEY
          - focus-metavariable: $KEY
    options: {taint_assume_safe_functions: true}
    paths: &not-tests
      exclude: ["*.Tests", "*.Test", "test", "tests", "*Tests.cs", "*Test.cs"]

  - id: predictable-secret
    weakness: weak-random
    recommendation: "Use `RandomNumberGenerator`."
    pattern-sources:
      - pattern: new Random(...)
      - pattern: Random.Shared
      - patterns:
          - pattern: (Random $GENERATOR).$NEXT(...)
          - pattern-inside: {pattern-regex: '(?s)\A.*?\bRandom\b.*'}
    pattern-propagators:
      - {pattern: $GENERATOR.NextBytes($BYTES), from: $GENERATOR, to: $BYTES}
      - {pattern: $TEXT.Append($PART), from: $PART, to: $TEXT}
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $NAME = $VALUE
              - patterns:
                  - pattern-inside: $RETURNS $NAME(...) { ... }
                  - pattern: return $VALUE;
          - metavariable-regex:
              metavariable: $NAME
              regex: '(?i)[\w.]*(token|password|secret|salt|nonce|otp|session_?(id|key)|api_?key|(reset|verif\w+|activation|confirm\w*|auth)_?(code|key))$'
          - focus-metavariable: $VALUE
    paths: *not-tests

  - id: no-lockout
    weakness: no-rate-limit
    severity: low
    recommendation: "Pass `lockoutOnFailure: true`, or limit the attempts in another way."
    pattern-either:
      - pattern: "$MANAGER.PasswordSignInAsync(..., lockoutOnFailure: false)"
      - pattern: $MANAGER.PasswordSignInAsync($USER, $PASSWORD, $REMEMBER, false)
      - pattern: $MANAGER.CheckPasswordSignInAsync($USER, $PASSWORD, false)
