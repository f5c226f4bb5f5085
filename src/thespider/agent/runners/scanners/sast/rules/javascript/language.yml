languages: [js, ts]
parameters:
  - patterns:
      - pattern: function $FUNCTION(..., $PARAMETER, ...) { ... }
      - focus-metavariable: $PARAMETER
