rules:
  - id: mass-assignment
    weakness: mass-assignment
    severity: medium
    pattern-sources:
      - pattern: req.body
      - pattern: request.body
      - pattern: request.payload
      - pattern: ctx.request.body
      - pattern: await $REQUEST.json()
    # Only the whole body counts: not one of its fields, nor what a function makes of it.
    pattern-sanitizers:
      - patterns:
          - pattern: $OBJECT.$FIELD
          - metavariable-regex: {metavariable: $FIELD, regex: '(?!body$|payload$|request$|json$)'}
        exact: true
      - pattern: $OBJECT[$KEY]
      - patterns:
          - pattern: "const {$FIELD} = $BODY"
          - metavariable-regex: {metavariable: $BODY, regex: '(?!req$)'}
    options: {taint_assume_safe_functions: true}
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Object.assign($RECORD, ..., $FIELDS, ...)
              - patterns:
                  - pattern: new $MODEL($FIELDS)
                  - metavariable-regex: {metavariable: $MODEL, regex: '(?!URL|Error|Date|Buffer|Map|Set|Response|Blob|Uint|\w*(Dto|Error))(\w+\.)?[A-Z]'}
              - patterns:
                  - pattern-either:
                      - pattern: $MODEL.$WRITE($FIELDS, ...)
                      - pattern: $MODEL.$WRITE($FILTER, $FIELDS, ...)
                  - metavariable-regex:
                      metavariable: $WRITE
                      regex: (create|build|insert|insertOne|update|updateOne|updateMany|upsert|find(ById|One)AndUpdate)$
                  - metavariable-regex: {metavariable: $MODEL, regex: '(?is)(?!.*(service|controller|hash|hmac|cipher))'}
          - focus-metavariable: $FIELDS

  - id: prototype-pollution
    weakness: prototype-pollution
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $OBJECT[$KEY][$FIELD] = $VALUE
              - patterns:
                  - pattern: $LODASH.$SET($OBJECT, $KEY, ...)
                  - metavariable-regex: {metavariable: $LODASH, regex: '(_|lodash|objectPath)$'}
                  - metavariable-regex: {metavariable: $SET, regex: '(set|setWith|merge|mergeWith|defaultsDeep)$'}
              - patterns:
                  - pattern: $MERGE($OBJECT, $KEY)
                  - metavariable-regex: {metavariable: $MERGE, regex: '(merge|deepMerge|mergeDeep|deepExtend|deepAssign)$'}
              - pattern: extend(true, $OBJECT, $KEY)
          - focus-metavariable: $KEY
    severity: medium

  - id: idor
    weakness: idor
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern: req.$PART.$FIELD
              - pattern: request.$PART.$FIELD
              - pattern: ctx.$PART.$FIELD
          - metavariable-regex: {metavariable: $PART, regex: '(params|query|body)$'}
          - metavariable-regex: {metavariable: $FIELD, regex: &id '(_?id|\w+(Id|ID|_id))$'}
      - patterns:
          - pattern: "const {$FIELD: $VALUE} = req.$PART"
          - metavariable-regex: {metavariable: $PART, regex: '(params|query|body)$'}
          - metavariable-regex: {metavariable: $FIELD, regex: *id}
          - focus-metavariable: $VALUE
        by-side-effect: true
    pattern-sanitizers:
      - pattern: await $LOOKUP(...)
        exact: true
    pattern-sinks:
      - patterns:
          - pattern: $STORE.$METHOD($...ARGUMENTS)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (find(One|ById|ByPk|Unique|First)?(And\w+)?|(update|delete)(One)?|destroy|remove|query|execute|get|run|(get|update|delete)\w*By\w*Id)$
          - pattern-either:
              - pattern-inside: function (..., $REQUEST, ...) { $...HANDLER }
              - pattern-inside: function $FUNCTION(..., $REQUEST, ...) { $...HANDLER }
          - metavariable-regex: {metavariable: $REQUEST, regex: '(req|request|ctx)$'}
          # The handler never looks at who asks, and the record is somebody's own.
          - metavariable-regex:
              metavariable: $...HANDLER
              regex: |-
                (?six)
                (?!.*(\b(req|request|ctx|state|locals)\.(\w*user\w*|session|auth\w*|account|claims|token)|current_?user|decoded|\bverify|authori[sz]|permission|\bcan[A-Z(]|isOwner|403))
                .*(user|account|profile|order|invoice|payment|card|address|message|note|document|basket|cart|ticket|booking|transaction|patient|todo|task)
          - pattern-not-inside:
              patterns:
                - pattern: $ROUTER.$VERB($PATH, ..., $GUARD, ..., $LAST)
                - metavariable-regex: {metavariable: $GUARD, regex: '(?i)[\w.]*(admin|role|owner|permi|authoriz|can[A-Z(])'}

  - id: role-from-request
    weakness: missing-authorization
    title: The request itself says which rights its sender has
    severity: high
    cwe: 807
    recommendation: Read the role from the session or from the user's record.
    pattern-regex: \bif\s?\([^()\n]{0,80}?\breq\.(?:(?:cookies|query|headers)(?:\.|\[["'](?:x-)?(?:user-)?)(?:role["'\]]{0,2}\s?[!=]==?\s?["']admin|(?:is[_-]?)?[aA]dmin\b))
