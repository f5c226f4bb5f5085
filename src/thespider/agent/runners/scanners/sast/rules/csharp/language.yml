languages: [csharp]

parameters:
  - patterns:
      - pattern-either:
          - pattern: $RETURNS $FUNCTION(..., $TYPE $PARAMETER, ...) { ... }
          - pattern: $RETURNS $FUNCTION(..., params $TYPE $PARAMETER) { ... }
          # A constructor is a valid pattern only within a class
          - pattern: class $CLASS { $CONSTRUCTOR(..., $TYPE $PARAMETER, ...) { ... } }
      - focus-metavariable: $PARAMETER
  # The handler of a minimal API
  - patterns:
      - pattern: $APP.$MAP(..., (..., $TYPE $PARAMETER, ...) => $BODY)
      - metavariable-regex: {metavariable: $MAP, regex: 'Map(Get|Post|Put|Patch|Delete|Methods)?$'}
      - focus-metavariable: $PARAMETER

returns:
  - patterns:
      - pattern-either:
          - pattern: return $VALUE;
      - focus-metavariable: $VALUE
  # An expression body. The engine also binds a block to this pattern, or its only statement.
  - patterns:
      - pattern: $RETURNS $FUNCTION(...) => $VALUE;
      - metavariable-regex: {metavariable: $VALUE, regex: '(?s).*[^;}]$'}
      - focus-metavariable: $VALUE

calls:
  - pattern: $WRAPPER(...)

arguments:
  - pattern: $CALLEE(..., $ARGUMENT, ...)
  - pattern: new $CALLEE(..., $ARGUMENT, ...) { ... }
  - pattern: $CALLEE $VARIABLE = new(..., $ARGUMENT, ...);
  - pattern: "$CALLEE(..., $KEYWORD: $ARGUMENT, ...)"
