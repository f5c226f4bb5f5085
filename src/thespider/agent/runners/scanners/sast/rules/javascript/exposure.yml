rules:
  - id: error-in-reply
    weakness: error-disclosure
    patterns:
      - pattern-either:
          - patterns:
              - pattern: $RESPONSE.$SEND($...BODY)
              - metavariable-regex: {metavariable: $SEND, regex: '(send|json|end|write|render)$'}
              - metavariable-regex: {metavariable: $RESPONSE, regex: '(res|resp|response|reply|c|NextResponse|Response)\b'}
              - metavariable-regex:
                  metavariable: $...BODY
                  regex: |-
                    (?sx)(?!.*(NODE_ENV|development|isDev|isProd))
                    (.*\b(e|ex|err|error)\??\.(stack|message|sqlMessage|toString)\b
                    |.*\((e|err|error)\ as\ \w+\)\.(stack|message)
                    |(.*([:+]\s?|\$\{|String\(|stringify\(|\{\s))?(e|err|error|stderr)\s*($|[,)}]))
          # Put into an object that is sent later
          - patterns:
              - pattern: $REPLY.$FIELD = $ERROR
              - metavariable-regex: {metavariable: $ERROR, regex: '(e|err|error)(\.(message|stack))?$'}
              - metavariable-regex: {metavariable: $REPLY, regex: '(result|response|reply|body|payload|res\.locals)$'}
              - pattern-regex: (?s)\A.*?\bres\.(?:send|json|status|render)\(.*
          - pattern-regex: \bctx\.body = (?:\{[^{}]{0,200}?)?\b(?:e|err|error)\.(?:message|stack)
      - pattern-regex: (?s)\A.*?(?:\b(?:res|resp|response|reply|c|NextResponse|Response)\s{0,40}\.(?:send|json|status|code|end|write|render)\(|\bctx\.body = ).*
      # An error of a known kind, or a validator's, is meant for the client.
      - pattern-not-regex: \.(?:status|code)\((?:403|404|409|422)\)|\b(?:error|err)\.(?:details|issues|errors)\b
      - pattern-not-inside: "const {error} = $VALIDATION; ..."
      - pattern-not-inside:
          patterns:
            - pattern: if ($CONDITION) { ... }
            - metavariable-regex: {metavariable: $CONDITION, regex: '(?s).*(instanceof (?!Error\b)|\.(name|code|message) ===|NODE_ENV|development)'}

  - id: error-in-exception
    weakness: error-disclosure
    # NestJS sends the client what its exceptions are given.
    pattern-regex: \bnew\s(?:InternalServerError|Http)Exception\(\s{0,40}(?:\{[^{}]{0,99}?)?\b(?:e|err|error)\.(?:message|stack)\b

  - id: graphql-explorer
    weakness: data-exposure
    title: The GraphQL schema can be explored in production
    recommendation: Turn it on only in development, unless the API is public.
    patterns:
      - pattern-regex: (?m)^(?![ \t]*+[/*])[^\n]{0,200}?\K\b(?:graphiql|introspection):\s?true
      - pattern-regex: (?si)\A.*?(?:graphql|apollo).*

  - id: graphql-debug
    weakness: debug-mode
    patterns:
      - pattern: "new ApolloServer({$SETTING: true})"
      - metavariable-regex: {metavariable: $SETTING, regex: '(debug|includeStacktraceInErrorResponses)$'}
      - focus-metavariable: $SETTING

  - id: error-handler
    weakness: error-disclosure
    title: The error handler for development shows stacks to anyone
    patterns:
      - pattern-either:
          - pattern: $APP.use(errorhandler(...))
          - pattern: $APP.use(require("errorhandler")(...))
      - pattern-not-inside: if (...) { ... }

  - id: environment-in-reply
    weakness: data-exposure
    title: The server's environment is sent to the client
    severity: high
    patterns:
      - pattern-inside: res. ... .$SEND(...)
      - pattern-either:
          - pattern-regex: \bprocess\.env(?:\.\w*(?:SECRET|PASSWORD|PRIVATE_KEY|DATABASE_URL)\w*)?(?=\s{0,40}[,)}])
          - pattern-regex: :\s\K(?:JWT|SESSION|DB)_(?:SECRET|PASSWORD)(?=\s{0,40}[,}])

  - id: password-in-reply
    weakness: data-exposure
    title: A password, its hash or its reset token is sent to the client
    patterns:
      - pattern-inside: res. ... .$SEND(...)
      - metavariable-regex: {metavariable: $SEND, regex: '(send|json|render)$'}
      - pattern-either:
          - pattern-regex: (?::\s?|\$\{|\+\s?)\K(?!req\.)[a-z]\w{0,30}\.(?:password(?:_?[hH]ash)?|hashedPassword|ssn|cvv)(?=\s{0,40}[,)}+])
          - pattern-regex: '[{,:]\s{1,40}\Kreset_?(?i:token|link|code|url)(?=\s{0,40}[,}]|:\s?[a-z`])'

  - id: user-in-reply
    weakness: data-exposure
    title: A user's whole record is sent to the client
    recommendation: Reply with only the fields that the client needs. The record may hold the password's hash.
    pattern-sources:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $MODEL.$FIND(...)
                      - pattern: $MODEL.$FIND($FILTER).toArray()
                      - pattern: $MODEL.$FIND().toArray()
                  - metavariable-regex: {metavariable: $FIND, regex: '(find(One|All|ById|ByPk|Many|Unique|First)?(AndUpdate)?)$'}
                  - metavariable-regex: {metavariable: $MODEL, regex: '(?i)([\w.]+\.)?(users?(model|collection)?|collection\(.users.\))$'}
              - patterns:
                  - pattern-either:
                      - pattern: $DATABASE.query($SQL, ...)
                      - pattern: await $DATABASE.$QUERY($SQL, ...)
                      - pattern: $DATABASE.prepare($SQL).$RUN(...)
                  - metavariable-regex: &all-columns {metavariable: $SQL, regex: '(?i).\s*select \* from .?users?\b'}
              - patterns:
                  - pattern: $DATABASE.$QUERY($SQL, ..., function ($ERROR, $ROWS, ...) { ... })
                  - metavariable-regex: *all-columns
                  - focus-metavariable: $ROWS
              - patterns:
                  - pattern: $MODEL.$FIND(...).then(function ($ROWS) { ... })
                  - metavariable-regex: {metavariable: $FIND, regex: 'find'}
                  - metavariable-regex: {metavariable: $MODEL, regex: '(?i)([\w.]+\.)?users?(model)?$'}
                  - focus-metavariable: $ROWS
    pattern-sanitizers:
      - patterns:
          - pattern: $CALL(...)
          - pattern-either:
              - pattern: $QUERY.select(...)
              - pattern: $QUERY.project(...)
              - pattern: "$MODEL.$FIND(..., {projection: $FIELDS})"
              - pattern: "$MODEL.$FIND({omit: $FIELDS})"
              - pattern: "$MODEL.$FIND({select: $FIELDS})"
              - pattern: "$MODEL.$FIND(..., {attributes: $FIELDS})"
              - pattern: $MODEL.$FIND($FILTER, "...")
              - pattern: $ROWS.map(...)
      - patterns:
          - pattern: $RECORD.$FIELD
          - metavariable-regex: {metavariable: $FIELD, regex: '(?!rows$|find|get$|all$|toJSON|toObject|lean)'}
        exact: true
      - patterns:
          - pattern-either:
              - pattern: delete $RECORD.$FIELD
              - pattern: $RECORD.$FIELD = undefined
          - focus-metavariable: $RECORD
        by-side-effect: true
    options: {taint_assume_safe_functions: true, taint_assume_safe_booleans: true, taint_assume_safe_comparisons: true}
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: res. ... .$SEND($BODY)
                  - metavariable-regex: {metavariable: $SEND, regex: '(send|json)$'}
              - pattern: NextResponse.json($BODY, ...)
              - pattern: Response.json($BODY, ...)
              - pattern: reply.send($BODY)
              - pattern: ctx.body = $BODY
          - pattern-regex: (?si)\A.*?(?:\busers?(?:model|collection|.\))?\.find|select \* from .?user).*
          - focus-metavariable: $BODY

  - id: secret-in-log
    weakness: sensitive-logging
    patterns:
      - pattern-inside: $LOGGER.$LEVEL(...)
      - metavariable-regex: {metavariable: $LOGGER, regex: '(console|(\w+\.)?log(ger)?|winston)$'}
      - metavariable-regex: {metavariable: $LEVEL, regex: '(log|trace|debug|verbose|info|warn|warning|error|fatal)$'}
      - pattern-either:
          - patterns:
              - pattern-regex: '(?:[(,+]\s?|\$\{|:\s|\{\s)\K(?:[\w.]{1,40}\.)?(?i:(?:new|old|user|plain)?_?passw(?:or)?d|(?:access|refresh|reset|auth|session)?_?token|(?:jwt|client)?_?secret|api_?key|authorization|cvv|card_?number)(?=\}|\s?[,)+}])'
              - pattern-not-inside: '"..."'
          - patterns:
              - pattern: req.body
              - pattern-not-inside: req.body.$FIELD
              - pattern-either:
                  - pattern-inside: function (...) { $...HANDLER }
                  - pattern-inside: function $FUNCTION(...) { $...HANDLER }
              - metavariable-regex: {metavariable: $...HANDLER, regex: '(?si).*password'}
    paths: {exclude: ["*seed*", "scripts", "bin", "cli"]}
