# Most sinks in this folder have a `pattern-regex` that spans a whole file with certain words in it. The engine then
# skips all other files, which a type's name in a pattern does not make it do.

options:
  taint_assume_safe_numbers: true
  taint_assume_safe_booleans: true

sources:
  # Servlets, Spring's request objects and JAX-RS, known by their type
  - patterns:
      - pattern: ($REQUEST_TYPE $REQUEST).$READ(...)
      - metavariable-regex:
          metavariable: $REQUEST_TYPE
          regex: '[\w.]*(ServletRequest(Wrapper)?|WebRequest|MultipartRequest|Server(Http)?Request|HttpServerRequest|UriInfo|ContainerRequestContext)$'
      - metavariable-regex:
          metavariable: $READ
          regex: &reads '(get(Param(eter)?(s|Values|Map|Names)?|Header(s|Names|String)?|Cookies|QueryString|PathInfo|InputStream|EntityStream|Reader|Body|Parts?|Files?|(Query|Path)Param(eter)?s)|queryParams?|pathVariables?|formData|bodyTo(Mono|Flux))$'
    exact: true
  # The same with no declared type, as in `getRequest().getParameter("id")`
  - patterns:
      - pattern-either:
          - pattern: $CONTEXT.getRequest().$READ(...)
          - pattern: getRequest().$READ(...)
      - metavariable-regex: {metavariable: $READ, regex: *reads}
    exact: true
  # Parameters that Spring, JAX-RS and their relatives fill in
  - patterns:
      - pattern: $RETURNS $HANDLER(..., @$BINDING(...) $INPUT_TYPE $INPUT, ...) { ... }
      - metavariable-regex:
          metavariable: $BINDING
          regex: '(Request(Param|Header|Body|Part)|PathVariable|MatrixVariable|CookieValue|ModelAttribute|Payload|(Query|Path|Form|FormData|Header|Cookie|Matrix|Bean)Param|Rest(Query|Path|Form)|QueryValue|Argument)$'
      - focus-metavariable: $INPUT
  # WebSocket messages and GraphQL arguments
  - patterns:
      - pattern: "@OnMessage $RETURNS $HANDLER(..., String $INPUT, ...) { ... }"
      - focus-metavariable: $INPUT
  - pattern: (TextMessage $MESSAGE).getPayload()
    exact: true
  - pattern: (DataFetchingEnvironment $ENVIRONMENT).getArgument(...)
    exact: true
  - pattern: $UPLOAD.getOriginalFilename()
    exact: true
  - pattern: $UPLOAD.getSubmittedFileName()
    exact: true

sanitizers:
  # Values that cannot hold free text
  - patterns:
      - pattern: ($CLEAN_TYPE $CLEAN)
      - metavariable-regex:
          metavariable: $CLEAN_TYPE
          regex: '(\w+\.)*(UUID|ObjectId|BigDecimal|BigInteger|Double|Float|Short|Instant|(Local|Zoned|Offset)?Date(Time)?|Principal|Authentication|HttpSession|HttpServletResponse|(List|Set|Collection)<(Long|Integer|UUID)>)$'
      - metavariable-regex: {metavariable: $CLEAN, regex: '\w+$'}
    exact: true
  - patterns:
      - pattern: $OWNER.$METHOD(...)
      - metavariable-regex:
          metavariable: $METHOD
          regex: '(parse(Int|Long|Short|Double|Float|Boolean)|to(Int|Long)|getR?(equired)?(Int|Long|Boolean)(Parameter)?|size|length|ordinal|hashCode|digest|\w+Hex(String)?|formatHex|getResultList|getSingleResult|uniqueResult)$'
    exact: true
  # Numbers, dates, ids and the members of an enum
  - patterns:
      - pattern-either:
          - pattern: $CLASS_NAME.valueOf(...)
          - pattern: $CLASS_NAME.fromString(...)
      - metavariable-regex: {metavariable: $CLASS_NAME, regex: '(\w+\.)*(?!String$|UriComponentsBuilder$)[A-Z]\w+$'}
    exact: true
  # What a request looks up is stored data, not the request's own
  - patterns:
      - pattern: $OWNER.$METHOD(...)
      - metavariable-regex: {metavariable: $OWNER, regex: '(?i)[\w.()]{0,200}(repository|repo|dao|service|manager|mgr|store|cache|registry)(\(\))?$'}
      - metavariable-regex:
          metavariable: $METHOD
          regex: '(?!\w*Query$)(find|get|load|fetch|list|search|lookup|select|query|count|save|create|update|add|insert|generate|authenticate|login|register)'
    exact: true
  - patterns:
      - pattern-either:
          - pattern: (Map $TABLE).get($KEY)
          - pattern: (Map $TABLE).getOrDefault($KEY, ...)
          - pattern: $TABLE.getProperty($KEY)
          - pattern: $TABLE.getAttribute($KEY)
          - pattern: $TABLE.find($ENTITY.class, $KEY)
      - focus-metavariable: $KEY
  # A value that was checked against a list or a pattern
  - patterns:
      - pattern-either:
          - patterns:
              - pattern-either:
                  - pattern: $ALLOWED.contains($CHECKED)
                  - pattern: $CHECKED != null && !$ALLOWED.contains($CHECKED)
                  - pattern: $ALLOWED.containsKey($CHECKED)
                  - pattern: $ALLOWED.matcher($CHECKED).matches()
              - metavariable-regex:
                  metavariable: $ALLOWED
                  regex: '(?i:(?!\w*(block|black|deny|denied|forbid|bad)))((\w+\.)*[A-Z][A-Z0-9_]+$|\w*(Set|List)\.of\(|Arrays\.asList\(|(Lists|Sets)\.new\w+\("|(?i:\w*(allow|white|valid|permit|support)))'
          - patterns:
              - pattern-either:
                  - pattern: $CHECKED.matches($SHAPE)
                  - pattern: Pattern.matches($SHAPE, $CHECKED)
              - metavariable-regex: {metavariable: $SHAPE, regex: '[A-Z_]+$|"\^?(\(\w|\[[^^]|\\\\[wd])'}
      - focus-metavariable: $CHECKED
    by-side-effect: true
  - patterns:
      - pattern: $TEXT.replaceAll($UNWANTED, ...)
      - metavariable-regex: {metavariable: $UNWANTED, regex: '"(\[\^[\w\\. -]+\]|\\\\[WD])'}
    exact: true

propagators:
  - patterns:
      - pattern: $HOLDER.$STORE(..., $STORED)
      - metavariable-regex: {metavariable: $STORE, regex: '(append|insert|add(All|First|Last)?|push|offer|put(All|IfAbsent)?)$'}
    from: $STORED
    to: $HOLDER
  # The engine cannot reach back to the head of a chain, so the data goes to where the text is read
  - patterns:
      - pattern-inside: $RETURNS $METHOD(...) { ... $HOLDER.append(...). ... .append($STORED). ...; ... }
      - pattern: $BUILDER.toString()
      - metavariable-comparison: {comparison: str($HOLDER) == str($BUILDER)}
    from: $STORED
    to: $BUILDER
  - patterns:
      - pattern: $HOLDER.$EACH($ITEM -> ...)
      - metavariable-regex: {metavariable: $EACH, regex: '(forEach|map|flatMap|ifPresent)$'}
    from: $HOLDER
    to: $ITEM
