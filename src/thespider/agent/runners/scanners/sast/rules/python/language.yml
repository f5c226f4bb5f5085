languages: [python]

parameters:
  - patterns:
      - pattern-either:
          - pattern: "def $FUNCTION(..., $PARAMETER, ...): ..."
          - pattern: "def $FUNCTION(..., *$PARAMETER, ...): ..."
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
  - pattern: $CALLEE(..., $KEYWORD=$ARGUMENT, ...)
