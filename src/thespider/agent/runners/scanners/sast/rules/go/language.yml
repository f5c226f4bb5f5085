languages: [go]

parameters:
  - patterns:
      - pattern-either:
          - pattern: func $FUNCTION(..., $PARAMETER $TYPE, ...) { ... }
          - pattern: func ($SELF $OWNER) $FUNCTION(..., $PARAMETER $TYPE, ...) { ... }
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
