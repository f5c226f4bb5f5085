# For whatever holds shell commands: scripts, Dockerfiles, Makefiles and CI jobs.
rules:
  - id: download-over-http
    weakness: unchecked-download
    title: Code is downloaded without TLS and run
    severity: high
    pattern-regex: ^[^#\n]{0,200}?\b(?:curl|wget)\b[^|\n]{0,200}\bhttp://(?!localhost|127\.)[^|\n]{1,300}\|[ \t]*(?:sudo[ \t]+(?:-\w+[ \t]+)*)?(?:/usr)?(?:/bin/)?(?:ba|z|da)?sh\b

  - id: download-and-run
    weakness: unchecked-download
    pattern-either:
      - pattern-regex: ^(?![ \t@]*(?:echo|printf)\b)[^#\n]{0,200}?\b(?:curl|wget)\b(?:[^|;&\n]|\\\n){1,400}\|(?:[ \t]|\\\n)*(?:sudo[ \t]+(?:-\w+[ \t]+)*)?(?:\w+=\S+[ \t]+)*(?:/usr)?(?:/bin/)?(?:(?:ba|z|da)?sh\b|(?:python3?|php|perl|ruby|node)[ \t]*(?:-[ \t-]|-?$))
      - pattern-regex: ^(?![ \t@]*(?:echo|printf)\b)[^#\n]{0,200}?(?:\b(?:ba|z)?sh[ \t]+(?:-c[ \t]+["']?\$\(|<\()|\beval[ \t]+"?\$\(|\bsource[ \t]+<\()(?:curl|wget)\b
      - pattern-regex: (?i)^[^#\n]{0,200}?(?:\b(?:iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\b[^|\n]{1,300}\|[ \t]*(?:iex|Invoke-Expression)\b|\b(?:iex|Invoke-Expression)\b.{0,100}DownloadString)

  - id: tls-unverified
    weakness: tls-unverified
    pattern-either:
      - pattern-regex: ^(?!.{0,400}(?:localhost|127\.0\.0\.1))[^#\n]{0,200}?\b(?:curl\b[^|;&\n]{0,200}?[ \t](?:-[fsSLOv]{0,5}k[fsSLOv]{0,5}|--insecure)|wget\b[^|;&\n]{0,200}?[ \t]--no-check-certificate)(?![\w-])
      - pattern-regex: ^[^#\n]{0,200}?\b(?:NODE_TLS_REJECT_UNAUTHORIZED[ =:]+["']?0|GIT_SSL_NO_VERIFY[ =:]+["']?(?:1|true)|http\.sslVerify[= ]["']?false|strict-ssl[= ]false)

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
