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
      - patterns:
          - pattern: |
              @$APP.$HANDLES($KIND)
              def $HANDLER(..., $ERROR): ...
          - metavariable-regex: {metavariable: $HANDLES, regex: '((app_)?errorhandler|exception_handler)$'}
          - metavariable-regex: {metavariable: $KIND, regex: 'Exception$'}
          - focus-metavariable: $ERROR
    pattern-sinks:
      - patterns:
          - pattern: $REPLY(...)
          - metavariable-regex:
              metavariable: $REPLY
              regex: >-
                (?x)(\w+\.)*(jsonify|make_response|render_template(_string)?|render|json_response|HTTPException|abort|TemplateResponse
                |(Http|Json|JSON|HTML|PlainText)?Response(BadRequest|ServerError)?)$|self\.(write|finish|wfile\.write)$
      - patterns:
          - pattern: return $VALUE
          - pattern-inside: |
              @$APP.$ROUTE(...)
              def $VIEW(...): ...
          - metavariable-regex: {metavariable: $ROUTE, regex: '(route|get|post|put|patch|delete|errorhandler)$'}
          - metavariable-regex: {metavariable: $VALUE, regex: '\(?(f?["'']|\{|str\(|traceback|\w+$)'}
      # A body and a status
      - patterns:
          - pattern: return $VALUE, $STATUS
          - metavariable-regex: {metavariable: $STATUS, regex: '[45]\d\d$'}

  - id: secret-in-reply
    weakness: data-exposure
    pattern-either:
      - patterns:
          - pattern: "{..., $KEY: $VALUE, ...}"
          - pattern-regex: '(?s)\A(?=.*?(?:["\x27](?:\w{0,7}password\w{0,5}|ssn|cvv|c\w{3,6}_(?:card|number))["\x27]:)).*'
          - metavariable-regex:
              metavariable: $KEY
              regex: '.((hashed_)?password(_hash)?|ssn|cvv|credit_card|card_number).$'
          # A field of a stored record
          - metavariable-regex: {metavariable: $VALUE, regex: '(?i)(self|[ur]|row|result|\w*(user|account|customer))(\.\w+$|\[)'}
          - pattern-either:
              - pattern-inside: return ...
              - pattern-inside: $LIST.append(...)
              - pattern-inside: jsonify(...)
          - focus-metavariable: $VALUE
      - patterns:
          - pattern-regex: >-
              (?x)\b(?:dict|str|jsonify|dumps)\((?:os\.environ|(?:current_)?app\.config|request\.META)\)
              |["']:\ *(?:app\.secret_key|app\.config\[.SECRET_KEY.\]|settings\.SECRET_KEY)
          - pattern-either:
              - pattern-inside: |
                  @$APP.$ROUTE("=~/^//", ...)
                  def $VIEW(...): ...
              - pattern-inside: return $REPLY(...)
      - patterns:
          - pattern: fields = $FIELDS
          - metavariable-regex: {metavariable: $FIELDS, regex: '(?s).*["'']password["'']'}
          - pattern-inside:
              patterns:
                - pattern: "class $CLASS($BASE): ..."
                - metavariable-regex: {metavariable: $BASE, regex: '.*(ModelSerializer|Schema|ObjectType)$'}
                - metavariable-regex: {metavariable: $CLASS, regex: '(?!.*(Regist|Login|Sign|Create|Password))'}
                - pattern-not-regex: write_only|load_only
