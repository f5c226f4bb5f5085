rules:
  - id: mass-assignment
    weakness: mass-assignment
    severity: medium
    patterns:
      - pattern-either:
          - pattern: Object.assign($RECORD, ..., $FIELDS, ...)
          - patterns:
              - pattern: new $MODEL($FIELDS)
              - metavariable-regex: {metavariable: $MODEL, regex: '(?!URL|Date|Buffer|Map|Set|Response|Blob|Uint|\w*(Dto|Error))(\w+\.)?[A-Z]'}
          - patterns:
              - pattern: $MODEL.$WRITE(..., $FIELDS, ...)
              - metavariable-regex:
                  metavariable: $WRITE
                  regex: (create|build|insert|insertOne|update|updateOne|updateMany|upsert|find(ById|One)AndUpdate)$
              - metavariable-regex: {metavariable: $MODEL, regex: '(?is)(?!.*(service|controller|hash|hmac|cipher))'}
              # What is given the request is the application's own code, and no model.
              - pattern-not: $MODEL.$WRITE(req, ...)
      # Only the whole body counts, under its own name or another.
      - pattern-either:
          - pattern-regex: (?:(?<=[(,]\s)|(?<=\()|(?<=\.\.\.)|(?<=\$set:\s)|(?<=data:\s))(?:req|request|ctx\.request)\.(?:body|payload)(?=\s{0,40}[,)}])
          - pattern-regex: |-
              (?x)\b(?:const|let|var)\s(?:\{[\w\s,]{0,200}\.\.\.)?(?P<NAME>\w++)(?:\s?\})?\s=\s(?:req\.body|await\s(?:req|request)\.json\(\))(?=;|\n)
              (?s:.{1,800}?)(?:\.(?:create|insert|update|find\w+AndUpdate|assign)\w*+|\bnew\s\w++)\((?:[^;]{0,200}?(?:,\s|\.\.\.|\$set:\s|data:\s))?
              \K(?P=NAME)(?=\s{0,40}[,)}])

  - id: untyped-body
    weakness: mass-assignment
    severity: medium
    # NestJS can strip unknown fields only from a body whose type is a class.
    pattern-regex: |-
      (?x)@Body\(\)\s(?P<NAME>\w++)(?::\s(?:any|Partial<\w++>|Record<[^<>]{1,40}>))?\s{0,40}[,)][^@]{1,500}?
      \K(?:(?i:repo\w{0,9}|model)\.(?:create|save|insert|update|findByIdAndUpdate)|Object\.assign)\((?:[^;()]{0,99},\s)?(?P=NAME)\)

  - id: copied-fields
    weakness: mass-assignment
    severity: medium
    pattern-either:
      - pattern: $RECORD[$KEY] = req.body[$KEY]
      - pattern: $LIST[$INDEX] = {...$LIST[$INDEX], ...req.body}

  - id: role-at-sign-up
    weakness: mass-assignment
    title: "Mass assignment: whoever signs up chooses their own role"
    patterns:
      - pattern-regex: \breq\.body\.(?:role|is_?[aA]dmin|admin)\b|[{,]\s{1,40}\K(?:role|is_?[aA]dmin)\b(?=[^{};]{0,200}\}\s=\sreq\.body)
      - pattern-either:
          - pattern-inside: function (req, ...) { $...HANDLER }
          - pattern-inside: function $FUNCTION(req, ...) { $...HANDLER }
      - metavariable-regex:
          metavariable: $...HANDLER
          regex: (?si)(?!.*(req\.(user|session\.\w+)\??\.(role|is_?admin)|403|\.includes\())(?=.*password).*(insert|create|save|push)
      - pattern-regex: (?si)\A.*?(?:register|sign-?up).*
      - pattern-not-inside: &guarded-route
          patterns:
            - pattern: $ROUTER.$VERB("...", ..., $GUARD, ..., $LAST)
            - metavariable-regex: {metavariable: $GUARD, regex: '(?i)[\w.]*(admin|role|owner|permi|authoriz|access\b|can(?-i:[A-Z(]))'}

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
              - pattern: $LIBRARY.extend(true, $OBJECT, $KEY)
          - pattern-regex: (?s)\A.*?(?:\]\[[^\]\n]{1,60}\] = |\b(?:_|lodash|objectPath)\.(?:set|merge|defaultsDeep)|\b(?:merge|deepMerge|mergeDeep|deepExtend|deepAssign|extend)\().*
          # A guard against it, somewhere in the file
          - pattern-not-regex: (?s)\A.*?(?:[=(\[] ?["']__proto__["']|Object\.create\(null\)).*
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
      - pattern: params.id
      - patterns:
          - pattern: "const {$FIELD: $VALUE} = $INPUT"
          - metavariable-regex: {metavariable: $INPUT, regex: '(req|request|ctx)\.(params|query|body)$|(await )?params$'}
          - metavariable-regex: {metavariable: $FIELD, regex: *id}
          - focus-metavariable: $VALUE
        by-side-effect: true
    pattern-sanitizers:
      - pattern: await $LOOKUP(...)
        exact: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $STORE.$METHOD(...)
              - patterns:
                  - pattern-either:
                      - pattern: $STORE.$METHOD(($ROW) => $ROW.id === $ID)
                      - pattern: $STORE.$METHOD(($ROW) => $ROW.id == $ID)
                      - pattern: $STORE.$METHOD(($ROW) => $ROW.id === $PARSE($ID, ...))
                  - focus-metavariable: $ID
          - metavariable-regex:
              metavariable: $STORE
              regex: (?is)(?!(req|res|axios|cache)\b|[\w.]*(product|page|categor|tag|discount|setting|article))
          - metavariable-regex:
              metavariable: $METHOD
              regex: (find(One|OneBy|ById|ByPk|Unique|First|Index)?(And\w+)?|(update|delete)(One)?|destroy|remove|query|execute|get|run|(get|find|update|delete|remove)\w*By\w*Id\w*|(get|update|delete|remove)(User|Account|Profile|Order|Note|Message)\w*)$
          - pattern-either:
              - pattern-inside: function (..., $REQUEST, ...) { $...HANDLER }
              - pattern-inside: function $FUNCTION(..., $REQUEST, ...) { $...HANDLER }
          - metavariable-regex: {metavariable: $REQUEST, regex: '(req|request|ctx)$'}
          # The handler never looks at who asks, and the record is somebody's own.
          - metavariable-regex:
              metavariable: $...HANDLER
              regex: |-
                (?six)
                (?=(?:/\*.*?(?:\*/|\z)|//[^\n]*+
                  |(?!\b(req|request|ctx|state|locals)\.(\w*user\w*|session|auth\w*|account|claims|token)|current_?user|session|\bauth\b|(get|require|check)\w*(auth|user\(\)|admin)|decoded|\bverify|authori[sz]|permission|\bcan(?-i:[A-Z(])|isOwner|403).)*+\z)
                .*(user|account|profile|order|invoice|payment|card|address|message|note|document|basket|cart|ticket|booking|transaction|patient|todo|task)
          - pattern-regex: (?s)\A.*?(?:\b(?:req|request|ctx)\.(?:params|query|body)\b|\{ params \}).*
          - pattern-not-inside: *guarded-route
          - pattern-not: $STORE.$METHOD(req, ...)
          - pattern-not-inside: $ROUTER.$VERB("=~/\/admin/", ...)
          # Once for a handler: what follows its first look-up is left out.
          - pattern-not-regex: \.(?:find(?:One|ById|ByPk|Unique|First)?|query|get)\((?!["']/)[^;{]*+(?:\{[^;]*+)?;\K(?s:(?:(?!\b(?:req|request|ctx)[,:)]).)++)

  - id: role-from-request
    weakness: missing-authorization
    title: The request itself says which rights its sender has
    severity: high
    cwe: 807
    recommendation: Read the role from the session or from the user's record.
    pattern-either:
      - pattern-regex: \bif\s?\([^()\n]{0,80}?\breq\.(?:(?:cookies|query|headers)(?:\.|\[["'](?:x-)?(?:user-)?)(?:role["'\]]{0,2}\s?[!=]==?\s?["']admin|(?:is[_-]?)?[aA]dmin\b))
      - pattern-regex: |-
          (?x)\b(?:const|let|var)\s(?P<NAME>\w++)\s=\sreq\.(?:cookies|headers|header|get)(?:\.|[\[(]["'])(?i:(?:x-)?(?:user-?)?role)\b
          (?s:.{1,300}?)\K\bif\s?\((?P=NAME)\s?[!=]==?\s?["']admin

  - id: identity-from-cookie
    weakness: missing-authentication
    title: The user is read from a cookie that anyone can write
    cwe: 565
    recommendation: Keep the user in the session, or sign the cookie.
    pattern-regex: \b(?:JSON\.parse|Buffer\.from|atob|findBy(?:Id|Pk))\(req\.cookies\.(?i:user(?:_?(?:id|data|info))?|profile|session|auth)\b(?=[,)])
