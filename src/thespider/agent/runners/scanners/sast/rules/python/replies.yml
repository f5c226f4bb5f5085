rules:
  - id: error-details
    weakness: error-disclosure
    pattern-sources:
      - pattern: traceback.format_exc(...)
      - pattern: traceback.format_exception(...)
      # An error of the application's own kind has a message that is meant for users.
      - patterns:
          # The lines under the clause, by their indent
          - pattern-regex: >-
              (?mx)^([\ \t]++)except\ (?:(?:Base)?Exception|(?:sqlite3|psycopg2?|pymysql|mysql\.connector)\.\w*Error
              |(?:SQLAlchemy|Database|Operational)Error)\ as\ \w+:.*(?:\n++\1[\ \t].*)*+
          - pattern-regex: '\b(?:e|ex|exc|err|error|exception)\b'
    pattern-sinks: &replies
      - patterns:
          - pattern: $REPLY(...)
          - metavariable-regex:
              metavariable: $REPLY
              regex: >-
                (?x)(\w+\.)*(jsonify|make_response|render_template(_string)?|render|json_response|HTTPException|abort
                |(Http|Json|JSON|HTML|PlainText)?Response(BadRequest|ServerError)?)$|self\.(write|finish|wfile\.write)$
      - patterns:
          - pattern: return $VALUE
          - pattern-inside: |
              @$APP.$ROUTE(...)
              def $VIEW(...): ...
          - metavariable-regex: {metavariable: $ROUTE, regex: '(route|get|post|put|patch|delete|errorhandler)$'}
          - metavariable-regex: {metavariable: $VALUE, regex: '\(?(f?["'']|\{|str\(|traceback|\w+$)'}

  - id: secret-in-reply
    weakness: data-exposure
    patterns:
      - pattern-regex: '(?s)\A(?=.*?(?:\.\w{0,7}password|os\.environ\)|config\)|META\)|(?i:secret_key))).*'
      - pattern-either:
          - patterns:
              - pattern: "{..., $KEY: $USER.$FIELD, ...}"
              - metavariable-regex: {metavariable: $FIELD, regex: '(password|password_hash|hashed_password)$'}
              - pattern-either:
                  - pattern-inside: return ...
                  - pattern-inside: $LIST.append(...)
              - metavariable-regex: {metavariable: $USER, regex: '(?i)(self|u|\w*(user|account))$'}
              - focus-metavariable: $FIELD
          - patterns:
              - pattern: return $VALUE
              - metavariable-regex:
                  metavariable: $VALUE
                  regex: '(?s).*((dict|str|jsonify|dumps)\((os\.environ|(current_)?app\.config|request\.META)\)|: *(app\.secret_key|app\.config\[.SECRET_KEY.\]|settings\.SECRET_KEY))'
