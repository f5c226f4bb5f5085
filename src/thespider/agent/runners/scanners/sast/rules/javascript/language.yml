languages: [js, ts]

parameters:
  - patterns:
      - pattern-either:
          - pattern: function $FUNCTION(..., $PARAMETER, ...) { ... }
          - pattern: function (..., $PARAMETER, ...) { ... }
      - focus-metavariable: $PARAMETER

returns:
  - patterns:
      - pattern-either:
          - pattern: return $VALUE
      - focus-metavariable: $VALUE

calls:
  - pattern: $WRAPPER(...)

arguments:
  - pattern: $CALLEE(..., $ARGUMENT, ...)
  - pattern: new $CALLEE(..., $ARGUMENT, ...)
