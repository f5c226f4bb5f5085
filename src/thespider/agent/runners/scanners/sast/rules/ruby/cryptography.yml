rules:
  - id: tls-unverified
    weakness: tls-unverified
    patterns:
      - pattern-either:
          - pattern: $CLIENT.verify_mode = OpenSSL::SSL::VERIFY_NONE
          - pattern-regex: \b(verify_(ssl|mode)|ssl_verify_mode)(:| =>) (false|OpenSSL::SSL::VERIFY_NONE)
          - pattern-regex: '\bssl: \{ ?verify: false'
          - pattern: "HTTParty.$SEND(..., verify: false, ...)"
      - pattern-not-regex: (?m)^[ \t]{0,80}#.*
      # Behind a setting, it is the operator's choice.
      - pattern-not-inside: |
          if $SETTING
            ...
          end
      - pattern-not-inside: |
          unless $SETTING
            ...
          end

  - id: jwt-unverified
    weakness: jwt-unverified
    patterns:
      - pattern-either:
          - pattern: JWT.decode($TOKEN, $KEY, false, ...)
          - pattern: JWT.encode($CLAIMS, $KEY, "none", ...)
          - pattern: JSON::JWT.decode($TOKEN, :skip_verification)
      # Reading the header or the issuer, to choose the key
      - pattern-not-inside: |
          def $METHOD(...)
            ...
            JWT.decode($TOKEN, $OTHER, true, ...)
            ...
          end

  - id: hardcoded-key
    weakness: hardcoded-key
    paths:
      exclude: [test.rb, development.rb]
    pattern-either:
      - pattern: JWT.encode($CLAIMS, "=~/.../", ...)
      - pattern: JWT.decode($TOKEN, "=~/.../", ...)
      - pattern: $CONFIG.secret_key_base = "=~/.../"
      - pattern: $CONFIG.secret_token = "=~/.../"
      - pattern: config.secret_key = "=~/.../"
      - pattern: set(:session_secret, "=~/.../")
      - pattern: 'use(Rack::Session::Cookie, ..., secret: "=~/.../", ...)'
      - pattern: ActiveSupport::MessageVerifier.new("=~/.../", ...)
      - pattern: ActiveSupport::MessageEncryptor.new("=~/.../", ...)
      - pattern: OpenSSL::HMAC.$DIGEST($HASH, "=~/.../", $DATA)
      - pattern: cipher.key = "=~/.../"

  - id: hardcoded-password
    weakness: hardcoded-password
    pattern: 'http_basic_authenticate_with(..., password: "=~/.../", ...)'

  - id: weak-password-hash
    weakness: weak-password-hash
    patterns:
      - pattern: $HASH.$DIGEST($PASSWORD)
      - metavariable-regex:
          metavariable: $HASH
          regex: (::)?(OpenSSL::)?Digest::(MD5|SHA\d+)$
      - metavariable-regex:
          metavariable: $PASSWORD
          regex: (?i)(?!.*(encrypted|hashed)_).*passw(or)?d\b
      - pattern-not-inside: BCrypt::Password.$SLOW(...)
      - pattern-not-inside: $UTILITIES.secure_compare(...)
      # Looking the password up in a list of leaked ones
      - pattern-not-inside: Digest::SHA1.hexdigest(...).upcase

  - id: weak-cipher
    weakness: weak-cipher
    pattern-either:
      - pattern: OpenSSL::Cipher.new("=~/(?i)^(des|rc[24]|bf|.*-ecb$)/")
      - pattern: OpenSSL::Cipher::DES.new(...)
      - pattern: OpenSSL::Cipher::AES.new($BITS, :ECB)
      - pattern: cipher.iv = "=~/.../"

  - id: weak-random
    weakness: weak-random
    patterns:
      - pattern-either:
          - pattern: rand(...)
          - pattern: Random.rand(...)
          - pattern: Random.new.rand(...)
      - pattern-either:
          - pattern-inside: $NAME = $VALUE
          - pattern-inside: |
              def $NAME(...)
                ...
              end
      - metavariable-regex:
          metavariable: $NAME
          regex: (?i).*(token|secret|password|otp|nonce|salt|session_id|api_key|(reset|verification|auth|confirmation)_code)$
