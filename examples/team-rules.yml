# Two rules of a team's own, in Semgrep's syntax. Put yours in .thespider/rules/, beside the config.
rules:
  - id: no-legacy-charge
    languages: [python]
    severity: HIGH
    message: legacy_charge skips the fraud check. Call charge($AMOUNT) instead.
    metadata: {cwe: CWE-841, confidence: HIGH}
    paths:
      exclude: [migrations/]
    pattern: legacy_charge($AMOUNT)

  - id: card-number-in-log
    languages: [typescript, javascript]
    severity: MEDIUM
    message: A card number is written to the log. Pass it through maskCard first.
    metadata: {cwe: CWE-532}
    mode: taint
    pattern-sources:
      - pattern: $USER.cardNumber
    pattern-sanitizers:
      - pattern: maskCard(...)
    pattern-sinks:
      - pattern: logger.$LEVEL(...)
