rules:
  - id: mass-assignment
    weakness: mass-assignment
    pattern-sources:
      - pattern-regex: '\b(?:self\.)?request\.(?:json|get_json|form|POST|data|body|post)\b'
    pattern-sanitizers:
      - pattern: "{$KEY: $VALUE for $ITEM in $ITEMS if $CONDITION}"
      - pattern: "{..., '...': $VALUE, ...}"
      - patterns:
          - pattern: $CHECK(...)
          - metavariable-regex: {metavariable: $CHECK, regex: '(?i).*(form|serializer|schema\w*(\(\))?\.load|valid\w*|clean\w*|filter\w*)$'}
      - patterns:
          - pattern-either:
              - pattern: $KEY in $ALLOWED
              - pattern: $KEY not in $ALLOWED
          - focus-metavariable: $KEY
        by-side-effect: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $MODEL(..., **$FIELDS)
                  - metavariable-regex:
                      metavariable: $MODEL
                      regex: '(?s)(models\.)?[A-Z]\w*(?<!Schema|Form|Request|Create|Update|In)$|.*\.(create|update|create_user)$'
              - pattern: setattr($RECORD, $FIELDS, $VALUE)
              - pattern: $RECORD.__dict__.update($FIELDS)
              - pattern: $MODEL.query.filter_by(...).update($FIELDS)
              - pattern: '{"$set": $FIELDS}'
              - patterns:
                  - pattern: $RECORD.update($FIELDS)
                  - metavariable-regex: {metavariable: $RECORD, regex: '(?i)\w*(user|account|profile)(s\w*\[.*)?$'}
          - pattern-regex: '(?s)\A(?=.*?(?:\*\*(?!kw)\w|setattr\(|\.update\(|\$set)).*'
          - focus-metavariable: $FIELDS

  - id: all-user-fields
    weakness: mass-assignment
    title: "Mass assignment: a form or serializer takes every field of a user"
    severity: medium
    patterns:
      - pattern-either:
          - pattern: fields = "__all__"
          - pattern: exclude = []
          - pattern: fields = [..., "is_superuser", ...]
      - pattern-inside: |
          class Meta:
            ...
            model = User
            ...
      - pattern-not-inside:
          patterns:
            - pattern: "class $CLASS(...): ..."
            - metavariable-regex: {metavariable: $CLASS, regex: '.*(Admin|Filter|Table)'}

  - id: role-from-request
    weakness: mass-assignment
    title: The request says which rights its user has
    severity: medium
    cwe: 269
    recommendation: Take the role from the stored account. Let only administrators change it.
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:["\x27](?i:\w{0,3}(?:admin|superuser|staff)|role)["\x27])).*'
      - pattern-either:
          - pattern: $FIELDS[$KEY]
          - pattern: $FIELDS.get($KEY, ...)
      - metavariable-regex: {metavariable: $KEY, regex: '(?i).((is_?)?(admin|superuser)|is_?staff|role).$'}
      - metavariable-regex: {metavariable: $FIELDS, regex: '(request\.(form|json|args|values|POST|GET|data|headers)|(request_)?data|body)$'}
      - pattern-inside:
          patterns:
            - pattern: "def $VIEW(...): ..."
            - metavariable-regex: {metavariable: $VIEW, regex: '(?i).*(register|sign_?up|profile|login|create_?user|update_?user)'}
            - pattern-not-regex: '(?i)@\w*(admin|role|perm|staff)|user\.(is_admin|is_staff|is_superuser|role)\b(?! = )'

  - id: trusted-cookie
    weakness: missing-authentication
    title: An unsigned cookie says who the user is
    cwe: 565
    recommendation: Keep the user and their role in the session, which the client cannot change.
    patterns:
      - pattern-either:
          - pattern: request.cookies[$NAME]
          - pattern: request.cookies.get($NAME, ...)
          - pattern: request.COOKIES[$NAME]
          - pattern: request.COOKIES.get($NAME, ...)
          - pattern: request.get_cookie($NAME)
          - pattern: self.get_cookie($NAME, ...)
      - metavariable-regex: {metavariable: $NAME, regex: '(?i).((is_?)?admin|(user_?)?role|user(_?(name|id))?|uid|logged_?in|authenticated).$'}

  - id: trusted-header
    weakness: missing-authentication
    title: A header that the client sets says which rights it has
    cwe: 807
    recommendation: Take the user and their role from a session or a signed token.
    pattern-regex: '\brequest\.headers(?:\.get\(|\[)["''](?i:(?:X-)?(?:(?:Is-?)?Admin|(?:User-)?Role|User-?Id))["'']'

  - id: idor
    weakness: idor
    pattern-sources:
      - pattern-regex: '\brequest\.(?:args|form|values|json|get_json|GET|POST|data|match_info|query_params)\b'
      - patterns:
          - pattern: "def $VIEW(..., $ID, ...): ..."
          - metavariable-regex: {metavariable: $ID, regex: '(?i)(\w*id|pk|\w*number|username)$'}
          - focus-metavariable: $ID
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $MODEL.objects.get($FIELD=$KEY)
                      - pattern: $MODEL.objects.filter($FIELD=$KEY)
                      - pattern: get_object_or_404($MODEL, $FIELD=$KEY)
                      - pattern: $MODEL.query.get($KEY)
                      - pattern: $MODEL.query.get_or_404($KEY)
                      - pattern: $MODEL.query.filter_by($FIELD=$KEY)
                      - pattern: $SESSION.query($MODEL).get($KEY)
                      - pattern: $SESSION.query($MODEL).filter_by($FIELD=$KEY)
                      - pattern: $QUERY.filter($MODEL.id == $KEY)
                      - pattern: db.session.get($MODEL, $KEY)
                      - pattern: db.get_or_404($MODEL, $KEY)
                  - metavariable-regex:
                      metavariable: $MODEL
                      regex: '(?i)(?!.*(product|categor|tag|article|blog|page|country|language))'
              - patterns:
                  - pattern-either:
                      - pattern: $CURSOR.execute($SQL, ($KEY,))
                      - pattern: $CURSOR.execute($SQL, [$KEY])
                  - metavariable-regex:
                      metavariable: $SQL
                      regex: >-
                        (?six)["']+\s*(select\b.*\bfrom\s+(?!product|categor|tag|article|blog|page|post|item)|delete\s+from\s+)
                        \w+\s+where\s+\w*(id|number)\s*=\s*(\?|%s)\s*;?\s*["']+$
          - pattern-regex: '(?s)\A(?=.*?(?:\brequest\b|@\w+\.\w+\(./))(?=.*?(?:\.objects\.|_404\(|\.query\b|session\.get|\.execute\()).*'
          - metavariable-regex: {metavariable: $KEY, regex: '(?i).*(id|pk|number)\b'}
          - pattern-inside:
              patterns:
                - pattern-either:
                    - pattern: "def $VIEW(request, ...): ..."
                    - patterns:
                        - pattern: "def $VIEW(self, ...): ..."
                        - metavariable-regex: {metavariable: $VIEW, regex: '(get|put|patch|delete)$'}
                    - pattern: |
                        @$APP.$ROUTE("=~/^//", ...)
                        def $VIEW(...): ...
                # To know who is signed in is no check. To compare them, or to pass them on, may be one.
                - pattern-not-regex: >-
                    (?ix)(?<who>request\.user\b(?!\.is_authenticated)|\bcurr(?:ent)?_?(?:\w+_)?user\b(?!\.is_authenticated)
                    |\bg\.\w*user|(?<![.\w])session(?:\[|\.get\(["'])|request\.session)
                    (?:[^\n,:]{0,40}(?:[=!]=|\ in\ |\ is\ )|\.\w+\(|\([^\n]*\)\.)
                    |(?:[=!]=\ *|\w=|\ in\ |(?<!Depends|str)\()(?&who)(?![^\n]*\):\n)
                    |=\ (?:request\.user|g\.\w*user|session(?:\[|\.get\(["'])|get_current_)
                    |identity|owner|permi|perm\b|authoriz|admin|staff|superuser|role|access|signature|\b403\b|forbidden
                    |token\b|\bcan_|visib
          - focus-metavariable: $KEY

  - id: open-admin-route
    weakness: missing-authentication
    title: An administrator's route checks nobody
    recommendation: Require a signed-in administrator.
    patterns:
      - pattern: |
          @app.$ROUTE($PATH, ...)
          def $VIEW(...): ...
      - metavariable-regex: {metavariable: $PATH, regex: '(?i).(/api(/v\d)?)?/(admin|debug|internal)\b'}
      - pattern-not-regex: '(?im)^\s*@(?!app\.)|session|current_user|\bg\.|auth|login|token|cookie|depend|permi|role|is_admin|40[13]'
      - focus-metavariable: $VIEW
