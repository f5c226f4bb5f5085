languages: [java]

parameters:
  - patterns:
      - pattern-either:
          - pattern: $RETURNS $FUNCTION(..., $TYPE $PARAMETER, ...) { ... }
          - pattern: $RETURNS $FUNCTION(..., $TYPE... $PARAMETER) { ... }
          - pattern: $CLASS(..., $TYPE $PARAMETER, ...) { ... }
          - pattern: $CLASS(..., $TYPE... $PARAMETER) { ... }
      - focus-metavariable: $PARAMETER

returns:
  - patterns:
      - pattern-either:
          - pattern: return $VALUE;
      - focus-metavariable: $VALUE

calls:
  - pattern: $WRAPPER(...)

arguments:
  - pattern: $CALLEE(..., $ARGUMENT, ...)
  - pattern: new $CALLEE(..., $ARGUMENT, ...)
