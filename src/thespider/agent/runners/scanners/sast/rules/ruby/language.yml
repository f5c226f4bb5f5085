languages: [ruby]

parameters:
  - patterns:
      - pattern-either:
          - pattern: def $FUNCTION(..., $PARAMETER, ...) ... end
          - pattern: def self.$FUNCTION(..., $PARAMETER, ...) ... end
      - focus-metavariable: $PARAMETER

returns:
  - patterns:
      - pattern-either:
          - pattern: return $VALUE
      - focus-metavariable: $VALUE

calls:
  - pattern: $WRAPPER(...)
  - pattern: $WRAPPER

arguments:
  - pattern: $CALLEE(..., $ARGUMENT, ...)
  - pattern: "$CALLEE(..., $KEYWORD: $ARGUMENT, ...)"
