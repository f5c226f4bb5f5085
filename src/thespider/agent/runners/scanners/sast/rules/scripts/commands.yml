# For whatever holds shell commands: scripts, Dockerfiles, Makefiles and CI jobs.
rules:
  - id: download-over-http
    weakness: unchecked-download
    title: Code is downloaded without TLS and run
    severity: high
    pattern-regex: ^[^#\n]{0,200}?\b(?:curl|wget)\b[^|\n]{0,200}\bhttp://(?!localhost|127\.)[^|\n]{1,300}\|[ \t]*(?:sudo[ \t]+(?:-\w+[ \t]+)*)?(?:/usr)?(?:/bin/)?(?:ba|z|da)?sh\b

  - id: download-and-run
    weakness: unchecked-download
    patterns:
      - pattern-either:
          - pattern-regex: ^(?![ \t@]*(?:echo|printf)\b)[^#\n]{0,200}?\b(?:curl|wget)\b(?:[^|;&\n]|\\\n){1,400}\|(?:[ \t]|\\\n)*(?:sudo[ \t]+(?:-\w+[ \t]+)*)?(?:\w+=\S+[ \t]+)*(?:/usr)?(?:/bin/)?(?:(?:ba|z|da)?sh\b|(?:python3?|php|perl|ruby|node)[ \t]*(?:-[ \t-]|-?$))
          - pattern-regex: ^(?![ \t@]*(?:echo|printf)\b)[^#\n]{0,200}?(?:\b(?:ba|z)?sh[ \t]+(?:-c[ \t]+["']?\$\(|<\()|\beval[ \t]+"?\$\(|\bsource[ \t]+<\()(?:curl|wget)\b
          - pattern-regex: (?i)^[^#\n]{0,200}?(?:\b(?:iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b[^|\n]{1,300}\|[ \t]*(?:iex|Invoke-Expression)\b|\b(?:iex|Invoke-Expression)\b.{0,100}DownloadString)
      # A text that the script prints, such as its help
      - pattern-not-regex: \bcat[ ](?:>&2[ ])?<<-?[ ]?["']?(\w{1,30})["']?(?:[ ]>&2)?\n(?:.*\n){0,200}?\t*\1$

  - id: tls-unverified
    weakness: tls-unverified
    pattern-either:
      - pattern-regex: ^(?!.{0,400}(?:localhost|127\.0\.0\.1))[^#\n]{0,200}?\b(?:curl\b[^|;&\n]{0,200}?[ \t](?:-[fsSLOv]{0,5}k[fsSLOv]{0,5}|--insecure)|wget\b[^|;&\n]{0,200}?[ \t]--no-check-certificate)(?![\w-])
      - pattern-regex: ^[^#\n]{0,200}?\b(?:NODE_TLS_REJECT_UNAUTHORIZED[ =:]+["']?0|GIT_SSL_NO_VERIFY[ =:]+["']?(?:1|true)|http\.sslVerify[= ]["']?false|strict-ssl[= ]false|validate_certs:[ ]*(?i:no|false)\b|--insecure-skip-tls-verify(?!=false))

  - id: unsigned-packages
    weakness: unchecked-download
    title: Packages are installed without checking their signatures
    recommendation: Add the repository's signing key instead.
    pattern-regex: ^[^#\n]{0,200}?(?:\b(?:apt|apt-get|yum|dnf)\b.{0,200}--(?:allow-unauthenticated|nogpgcheck)\b|\[trusted=yes\])

  - id: world-writable
    weakness: public-access
    title: Every user of the machine may change these files
    severity: low
    cwe: 732
    category: permissions
    recommendation: Give the files to the user who needs them, with `chown`.
    pattern-regex: ^[^#\n]{0,200}?\bchmod[ \t]+(?:-\w+[ \t]+)?(?:0?777|a\+rwx)[ \t]+(?!/tmp\b)

  - id: privileged-run
    weakness: privileged-container
    severity: medium
    pattern-regex: ^[^#\n]{0,200}?\b(?:docker|podman)[ \t]+run\b(?:[^|;&\n]|\\\n){0,600}?--privileged\b(?!=false)

  - id: open-docker-api
    weakness: open-ingress
    title: Docker's API listens on every address, without TLS
    pattern-regex: ^[^#\n]{0,200}?\bdockerd\b.{0,200}tcp://0\.0\.0\.0:2375

  - id: insecure-repository
    weakness: unchecked-download
    title: Packages are fetched without TLS
    recommendation: Use the repository's `https` address.
    pattern-regex: ^[^#\n]{0,200}?(?:\b(?:isA|a)llowInsecureProtocol[ \t=(]+true|--(?:(?:extra-)?index-url|registry)[ =]["']?http://(?!localhost|127\.))

  - id: download-then-run
    weakness: unchecked-download
    # The file is named again as a command, and nothing between checks a hash or a signature.
    pattern-regex: |-
      (?x)^(?![ \t@]*(?:echo|printf)\b)[^\#\n]{0,200}?\b(?:curl|wget)\b(?=[^\n]{0,300}https?://(?!localhost|127\.))
      [^\n;&|]{0,300}?(?:[ ]-[a-zA-Z]{0,5}[oO][ ]*|--output[ ]|>[ ]*|/)(?:[\w./-]{0,80}/)?([\w.-]{1,60}\.(?:sh|py))\b
      (?:(?!sha\d+sum|shasum|gpg|cosign|minisign|openssl)[\s\S]){0,400}?
      (?:(?:^|[\s;&])(?:(?:ba)?sh|python3?)[ ]+(?:[\w./-]{0,80}/)?|(?:^|&&|;|RUN)[ \t]*(?:sudo[ ]+)?[\w.-]{0,40}/(?:[\w.-]{1,40}/){0,4})\1(?![\w.])

  - id: add-over-http
    weakness: unchecked-download
    title: A file is added to the image without TLS or a checksum
    recommendation: Use the `https` address, and pin the file with `ADD --checksum`.
    pattern-regex: ^ADD[ \t]+(?:--(?!checksum)\S+[ \t]+)*http://

  - id: ssh-host-key
    weakness: tls-unverified
    title: An SSH server's key is not checked
    severity: low
    cwe: 322
    recommendation: Put the server's key in `known_hosts`.
    pattern-regex: ^[^#\n]{0,200}?\bStrictHostKeyChecking[= ]+["']?no\b

  - id: fixed-root-password
    weakness: hardcoded-password
    title: Every machine that is built from this has the same root password
    severity: medium
    pattern-regex: ^[^#\n]{0,200}?\becho[ \t]+["']?root:[^\s$"'{]+["']?[ \t]*\|[ \t]*(?:sudo[ \t]+)?chpasswd\b

  - id: cloud-open-ingress
    weakness: open-ingress
    pattern-regex: |-
      (?x)^[^\#\n]{0,200}?\b(?:authorize-security-group-ingress|firewall-rules[ ]create|nsg[ ]rule[ ]create)
      (?=(?<options>(?:[^\n;&|]|\\\n){0,500}?)(?:0\.0\.0\.0/0|--source-address-prefixes[ =]["']?(?:\*|Internet)))
      (?!(?&options)(?i:deny|egress|outbound))
      (?&options)(?:--port[ =]|tcp:|--destination-port-ranges?[ =])(?:22|1433|2375|3306|3389|5432|6379|27017)\b

  - id: cloud-public-grant
    weakness: public-access
    title: A bucket is opened to everyone
    severity: medium
    pattern-regex: ^[^#\n]{0,200}?(?:\baws[ ]s3api[ ](?:put-bucket-acl|create-bucket)\b.{0,200}--acl[ =]public-read|\bgsutil\b.{0,100}[ ](?i:allUsers):|\baz[ ]storage\b.{0,200}--public-access[ =](?:blob|container))

  - id: cloud-admin-grant
    weakness: wildcard-rights
    severity: medium
    pattern-regex: ^[^#\n]{0,200}?(?:--clusterrole[ =]cluster-admin\b|--policy-arn[ =]["']?arn:aws:iam::aws:policy/AdministratorAccess|--role[ =]["']?roles/owner\b)
