# A rule's `pattern-regex` that starts with `\A` spans the whole file. It lets the engine skip the files without it.
sources:
  # Express, Fastify, hapi, Koa, Next.js and node:http
  - patterns:
      - pattern-either:
          - pattern: req.$PART
          - pattern: request.$PART
          - pattern: ctx.$PART
          - pattern: $CONTEXT.request.$PART
          - pattern: $CONTEXT.req.$PART
      - metavariable-regex:
          metavariable: $PART
          regex: &parts (body|rawBody|payload|query|querystring|params|headers|cookies|files?|url|originalUrl|path|nextUrl)$
      # Koa's reply
      - pattern-not: ctx.body
  - patterns:
      - pattern-either:
          - pattern: req.$READ(...)
          - pattern: request.$READ(...)
          - pattern: $CONTEXT.req.$READ(...)
      - metavariable-regex: {metavariable: $READ, regex: '(json|text|formData|parseBody|param|query|queries|header|file)$'}
  - pattern: req.get($HEADER)
  - pattern: ctx.get($HEADER)
  - pattern: context.query
  - patterns:
      - pattern-either:
          - pattern: "const {$PART: $VALUE} = req"
          - pattern: "const {$PART: $VALUE} = request"
      - metavariable-regex: {metavariable: $PART, regex: *parts}
      - focus-metavariable: $VALUE
    by-side-effect: true
  - patterns:
      - pattern: function ($REQUEST, res, ...) { ... }
      - metavariable-regex: {metavariable: $REQUEST, regex: '\{[^}]*\b(body|query|params|headers|cookies|files?)\b'}
      - focus-metavariable: $REQUEST
  # The engine loses a destructured name that has a default.
  - patterns:
      - pattern-inside: "const {..., $VALUE = $DEFAULT, ...} = $INPUT; ..."
      - metavariable-regex: {metavariable: $INPUT, regex: '(await )?(req|request|ctx|c)\.(request\.|req\.)?(body|query|params|json)'}
      - pattern: $VALUE
  # The first use of a body that was read in chunks
  - patterns:
      - pattern-regex: '\breq\.on\(.data.,[^;]{1,99}?\b(?P<NAME>\w++) \+=(?s:.{1,200}?)\.on\(.end.(?s:.{1,500}?)(?<![\w.])(?P<VALUE>(?P=NAME))\b'
      - focus-metavariable: $VALUE
    by-side-effect: true
  - patterns:
      - pattern-inside: req.on("end", ...)
      - pattern: Buffer.concat(...)
  # A server action's form
  - patterns:
      - pattern: formData.get(...)
      - pattern-regex: (?s)\A.*?["']use server["'].*
  # Nuxt, and AWS Lambda
  - patterns:
      - pattern: $READ(event, ...)
      - metavariable-regex: {metavariable: $READ, regex: '(readBody|readFormData|getQuery|getRouterParams?|getCookie|getHeader)$'}
  - pattern: event.queryStringParameters
  - pattern: event.pathParameters
  # Sockets, GraphQL resolvers, and NestJS
  - patterns:
      - pattern-either:
          - pattern: socket.on("...", function ($VALUE, ...) { ... })
          - pattern: ws.on("message", function ($VALUE, ...) { ... })
          - patterns:
              - pattern-inside: io.on("connection", function ($SOCKET) { ... })
              - pattern: $SOCKET.on("...", function ($VALUE, ...) { ... })
          - pattern: function $METHOD(..., @MessageBody(...) $VALUE, ...) { ... }
          - pattern: function $METHOD(..., @UploadedFile(...) $VALUE, ...) { ... }
          - pattern: function $METHOD(..., @Body(...) $VALUE, ...) { ... }
          - pattern: function $METHOD(..., @Query(...) $VALUE, ...) { ... }
          - pattern: function $METHOD(..., @Param($NAME) $VALUE, ...) { ... }
          - pattern: function $METHOD(..., @Headers(...) $VALUE, ...) { ... }
          - pattern: function $METHOD(..., @Args(...) $VALUE, ...) { ... }
          # Next.js and Remix
          - patterns:
              - pattern: function $HANDLER(..., $VALUE) { ... }
              - metavariable-regex: {metavariable: $HANDLER, regex: '(GET|POST|PUT|PATCH|DELETE|\w*Page|loader|action|getServerSideProps)$'}
              - metavariable-regex: {metavariable: $VALUE, regex: '\{[^}]*\b(params|searchParams|query)\b'}
          - patterns:
              - pattern: function $RESOLVER($PARENT, $VALUE, ...) { ... }
              - metavariable-regex: {metavariable: $PARENT, regex: '_?(parent|root)$|_$'}
              - metavariable-regex: {metavariable: $VALUE, regex: 'args$|\{'}
          - patterns:
              - pattern: function $RESOLVER($PARENT, $VALUE, context, ...) { ... }
              - metavariable-regex: {metavariable: $PARENT, regex: '_?(obj|source)$'}
              - metavariable-regex: {metavariable: $VALUE, regex: 'args$|\{'}
          - patterns:
              - pattern-regex: (?s)\A.*?\bbuildSchema\(.*
              - pattern-inside: $ROOT = {...}
              - metavariable-regex: {metavariable: $ROOT, regex: '(root|rootValue|rootResolver|resolvers)$'}
              - pattern: "({$FIELD: function ($VALUE, ...) { ... }})"
      - focus-metavariable: $VALUE

sanitizers:
  - patterns:
      - pattern-either:
          - pattern: $CLEAN(...)
          - pattern: $OBJECT.$CLEAN(...)
          - pattern: new $CLEAN(...)
      - metavariable-regex:
          metavariable: $CLEAN
          regex: (Number|BigInt|Boolean|Date|parseInt|parseFloat|toFixed|floor|ceil|round|ObjectI[dD]|indexOf|digest|md5|sha\d+|hash\w*|sign|slugify)$
  # What is awaited comes from a database or a service, unless the call reads or parses the request.
  - patterns:
      - pattern: await $CALL($...ARGUMENTS)
      - metavariable-regex: {metavariable: $CALL, regex: '(?is)(?!(\w+\.)?(req|request)\.|[\w.]*(parse|validate|decode))'}
      - metavariable-regex: {metavariable: $...ARGUMENTS, regex: '(?!(req|request|ctx|c|event)\s*(,|$))'}
    exact: true
  - pattern: $DATABASE.prepare(...).$RUN(...)
    exact: true
  - pattern: +$VALUE
  - pattern: $VALUE.length
  # Multer makes up the path itself.
  - pattern: req.file.path
  - pattern: file.path
  - pattern: req.file.filename
  # A value that was checked against a list or a pattern
  - patterns:
      - pattern-either:
          - pattern: $LIST.includes($VALUE)
          - pattern: $LIST.has($VALUE)
          - pattern: $REGEX.test($VALUE)
      - pattern-inside: if (<... $VALUE ...>) ...
      - focus-metavariable: $VALUE
    by-side-effect: true

propagators:
  - {pattern: "$TO.push(..., $FROM, ...)", from: $FROM, to: $TO}
  - {pattern: "$FROM.forEach(function ($TO, ...) { ... })", from: $FROM, to: $TO}
  - {pattern: "$FROM.map(function ($TO, ...) { ... })", from: $FROM, to: $TO}

options:
  taint_assume_safe_booleans: true
  taint_assume_safe_comparisons: true
  taint_assume_safe_indexes: true
  taint_assume_safe_numbers: true
