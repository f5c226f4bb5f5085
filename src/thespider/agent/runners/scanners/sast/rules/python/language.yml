languages: [python]
parameters:
  - patterns:
      - pattern: "def $FUNCTION(..., $PARAMETER, ...): ..."
      - focus-metavariable: $PARAMETER
