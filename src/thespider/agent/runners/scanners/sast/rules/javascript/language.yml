languages: [js, ts]

parameters:
  - patterns:
      - pattern-either:
          - pattern: function $FUNCTION(..., $PARAMETER, ...) { ... }
          - pattern: function (..., $PARAMETER, ...) { ... }
      - focus-metavariable: $PARAMETER

returns:
  - patterns:
      # The sources have too few words for the engine to skip files by.
      - pattern-regex: (?s)\A.*?\b(?:req\b|ctx\b|request(?:[,)]|\.(?!(?:get|post|put|patch|delete|head)\()\w)).*
      - pattern: return $VALUE
      - focus-metavariable: $VALUE

calls:
  - pattern: $WRAPPER(...)

arguments:
  - pattern: $CALLEE(..., $ARGUMENT, ...)
  - pattern: new $CALLEE(..., $ARGUMENT, ...)
