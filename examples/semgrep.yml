# A few Semgrep rules for TypeScript, JavaScript and Go, to start from. docs/scanners.md says how to use them.
rules:
  - id: js-code-injection
    languages: [typescript, javascript]
    severity: ERROR
    message: "Code injection: text that is not constant is run as code."
    metadata: {cwe: "CWE-95"}
    patterns:
      - pattern-either:
          - pattern: eval($CODE)
          - pattern: new Function(..., $CODE)
      - pattern-not: eval("...")
      - pattern-not: new Function(..., "...")

  - id: js-command-injection
    languages: [typescript, javascript]
    severity: ERROR
    message: "Command injection: a shell runs a command that is not constant."
    metadata: {cwe: "CWE-78"}
    patterns:
      - pattern-either:
          - pattern: child_process.$RUN($COMMAND, ...)
          - pattern: require("child_process").$RUN($COMMAND, ...)
          - patterns:
              - pattern-inside: |
                  import {$RUN} from "node:child_process";
                  ...
              - pattern: $RUN($COMMAND, ...)
      - metavariable-regex: {metavariable: $RUN, regex: "^exec(Sync)?$"}
      - pattern-not: $CALL("...", ...)

  - id: js-sql-injection
    languages: [typescript, javascript]
    severity: ERROR
    message: "SQL injection: a query is built from other text."
    metadata: {cwe: "CWE-89"}
    pattern-either:
      - pattern: $DB.query(`...${$VALUE}...`, ...)
      - pattern: $DB.query("..." + $VALUE, ...)

  - id: js-tls-unverified
    languages: [typescript, javascript]
    severity: WARNING
    message: "The server's TLS certificate is not verified."
    metadata: {cwe: "CWE-295"}
    pattern: "({rejectUnauthorized: false})"

  - id: go-command-injection
    languages: [go]
    severity: ERROR
    message: "Command injection: a shell runs a command that is not constant."
    metadata: {cwe: "CWE-78"}
    patterns:
      - pattern: exec.$RUN(..., "-c", $COMMAND, ...)
      - pattern-not: exec.$RUN(..., "-c", "...", ...)

  - id: go-sql-injection
    languages: [go]
    severity: ERROR
    message: "SQL injection: a query is built from other text."
    metadata: {cwe: "CWE-89"}
    patterns:
      - pattern-either:
          - pattern: $DB.$RUN(..., fmt.Sprintf(...), ...)
          - pattern: $DB.$RUN(..., "..." + $VALUE, ...)
      - metavariable-regex: {metavariable: $RUN, regex: "^(Query|QueryRow|Exec)(Context)?$"}

  - id: go-peer-unverified
    languages: [go]
    severity: WARNING
    message: "The server's TLS certificate or SSH host key is not verified."
    metadata: {cwe: "CWE-295"}
    pattern-either:
      - pattern: "tls.Config{..., InsecureSkipVerify: true, ...}"
      - pattern: ssh.InsecureIgnoreHostKey()

  - id: go-broken-hash
    languages: [go]
    severity: WARNING
    message: "A broken hash function, MD5 or SHA-1, is used."
    metadata: {cwe: "CWE-328"}
    pattern-either:
      - pattern: md5.$ANY(...)
      - pattern: sha1.$ANY(...)
