rules:
  - id: ssrf
    weakness: ssrf
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: fetch($URL, ...)
              - pattern: axios($URL, ...)
              - pattern: got($URL, ...)
              - pattern: nodeFetch($URL, ...)
              - pattern: net.connect($PORT, $URL, ...)
              - pattern: net.createConnection($PORT, $URL, ...)
              # A module that is chosen by the address's scheme
              - patterns:
                  - pattern-either:
                      - pattern-inside: "$CLIENT = $SECURE ? https : http; ..."
                      - pattern-inside: '$CLIENT = $SECURE ? require("https") : require("http"); ...'
                  - pattern-either:
                      - pattern: $CLIENT.get($URL, ...)
                      - pattern: $CLIENT.request($URL, ...)
              - pattern: request($URL, ...)
              - pattern: needle($METHOD, $URL, ...)
              - pattern: page.goto($URL, ...)
              - patterns:
                  - pattern: $CLIENT.$METHOD($URL, ...)
                  - metavariable-regex: {metavariable: $METHOD, regex: '(get|post|put|patch|delete|head|request|stream)$'}
                  - metavariable-regex:
                      metavariable: $CLIENT
                      regex: (this\.)?(axios|https?|got|needle|superagent|undici|ky|request|httpService|httpClient)$
                  # The application's own `request` is followed like any function.
                  - pattern-not-regex: (?s)\A.*?\brequest (?:= require\(|from )["']\..*
              - patterns:
                  - pattern-either:
                      - pattern: "$CALL({url: $URL}, ...)"
                      - pattern: "$CALL({uri: $URL}, ...)"
                      - pattern: "$CALL({hostname: $URL}, ...)"
                      - pattern: "$CALL({host: $URL}, ...)"
                  - metavariable-regex: {metavariable: $CALL, regex: '(axios|got|request|https?)(\.\w+)?$'}
          - pattern-regex: '(?s)\A.*?(?:\b(?:fetch|nodeFetch|axios|got|request|needle|goto|net\.c\w+)\(|\? (?:require\(.)?https\b|\b(?:axios|https?|got|needle|superagent|undici|ky|request|httpService|httpClient)\s{0,40}\.(?:get|post|put|patch|delete|head|request|stream)[(<]).*'
          - metavariable-regex: {metavariable: $URL, regex: '(?!\{)'}
          - focus-metavariable: $URL
    pattern-sanitizers: &fixed-host
      - pattern: encodeURIComponent(...)
      - pattern: new URLSearchParams(...)
      - pattern: qs.stringify(...)
      - pattern: querystring.stringify(...)
      # The engine forgets a check that is one part of a longer condition.
      - pattern-regex: \b(?P<NAME>\w++)\.startsWith\(.//.\)(?s:.{0,600}?)\bredirect\(\K(?P=NAME)\b
      # The request's own address, unless its parameters are read
      - patterns:
          - pattern-either:
              - pattern: req.url
              - pattern: request.url
          - pattern-not-inside: new URL($ADDRESS.url, ...)
          - pattern-not-inside: url.parse(...)
      - pattern: $ADDRESS.origin
      - pattern: $ADDRESS.pathname
      - pattern: $ADDRESS.nextUrl.clone()
      - pattern: new URL("...", $BASE)
      - pattern-regex: \breq\.(?:headers\.referr?er|(?:get|header)\(["'][rR]eferr?er["']\))
      - pattern: req.originalUrl
      - pattern: req.path
      # The text starts with a whole host, a path, or a configured base.
      - pattern-regex: '`(?:https?://[^/$`]++[/?]|\.?/[\w?#]|\$\{(?:[A-Z_]++|(?:process\.env|config|this)\.[\w.]++|\w*(?:[bB]ase|[aA]pi)\w*+)\}[/?])[^`]*+`'
      - pattern-regex: '`\$\{\w*(?i:conf)\w*\.get\(["''][\w.:]++["'']\)\}/[^`]*+`'
      - patterns:
          - pattern: $START + $REST
          - metavariable-regex:
              metavariable: $START
              regex: '["''](https?://[^/"'']+[/?]|\.?/[\w?#]|\w+[./?])|([A-Z_]+|(process\.env|config|this)\.[\w.]+)\s*\+\s*["''][/?]'
      - patterns:
          - pattern: $CHECK($URL, ...)
          - metavariable-regex:
              metavariable: $CHECK
              regex: (?i)(\w+\.)?(is|assert|ensure|check|validate)\w*(safe|allowed|local|private|public|trusted|internal|origin|host|redirect)\w*$
          - focus-metavariable: $URL
        by-side-effect: true
      - patterns:
          - pattern: $CLEAN(...)
          - metavariable-regex: {metavariable: $CLEAN, regex: '(?i)[\w.]*(safe|saniti[sz]e|validate)\w*$'}
      - patterns:
          - pattern-either:
              - pattern: $LIST.includes($URL.hostname)
              - pattern: $LIST.has($URL.hostname)
              - pattern: $URL.startsWith("/")
              - pattern: $URL.startsWith("//")
          - focus-metavariable: $URL
        by-side-effect: true

  - id: redirect
    weakness: open-redirect
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $RESPONSE.redirect($URL, ...)
              - patterns:
                  - pattern: $RESPONSE.redirect($STATUS, $URL)
                  - metavariable-regex: {metavariable: $STATUS, regex: '(?i)\d|.*(status|code)'}
              - pattern: redirect($URL, ...)
              - pattern: res.location($URL)
              - pattern: $RESPONSE.$SET("Location", $URL)
              - pattern: "$RESPONSE.writeHead($STATUS, {Location: $URL})"
          - pattern-regex: (?s)\A.*?(?:\bredirect\(|\bres\.location\(|\bLocation["':]).*
          - focus-metavariable: $URL
    pattern-sanitizers: *fixed-host

  - id: xss
    weakness: xss
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $RESPONSE.$SEND($HTML, ...)
                  - metavariable-regex: {metavariable: $SEND, regex: '(send|end|write)$'}
                  - metavariable-regex: {metavariable: $RESPONSE, regex: '(?s)(res|resp|response|reply(?=.*html))\b(?!.*(json|plain))'}
              - pattern: c.html($HTML, ...)
              - pattern: h.response($HTML)
              - patterns:
                  - pattern: ctx.body = $HTML
                  - metavariable-regex: {metavariable: $HTML, regex: '(?s).*<\w'}
              - patterns:
                  - pattern-inside: ctx.type = "=~/html/"; ...
                  - pattern: ctx.body = $HTML
              - patterns:
                  - pattern: "new $RESPONSE($HTML, {headers: $HEADERS})"
                  - metavariable-regex: {metavariable: $HEADERS, regex: '(?s).*text/html'}
          # An object is sent as JSON.
          - metavariable-regex: {metavariable: $HTML, regex: '(?![{\[]|req\.(body|query|params|headers)$|new |(?!req\.(query|params)\.)[\w.]*(s|[rR]esult|[dD]ata|[jJ]son|[uU]ser|[rR]ecord|[iI]tem|[bB]uffer)$)'}
          - pattern-regex: (?s)\A.*?(?:\b(?:res|resp|response|reply)\b[^;]{0,99}?\.(?:send|end|write)\((?![{)])|\bc\.html\(|\bh\.response\(|\bctx\.body = |text/html).*
          - pattern-not-inside: "$HTML = {...}; ..."
          - pattern-not-inside: "$HTML = [...]; ..."
          - pattern-not-regex: (?i)(?:content-type["'],\s?|\.(?:type|contentType)\()["'](?![\w/]{0,9}html|image/svg)(?s:.{0,300}?)\.(?:send|end|write)\(.
          - focus-metavariable: $HTML
      # hapi and Fastify send what a handler returns.
      - patterns:
          - pattern-regex: \(request, (?:h|reply)\)(?s:(?!\(request).){0,1000}?\breturn (?P<HTML>`\s{0,40}<[\w!][^`]*+`|["']<[\w!][^;\n]*+)
          - focus-metavariable: $HTML
        exact: false
      # Whatever its name, a variable that starts as markup is HTML.
      - patterns:
          - pattern-regex: \b(?:const|let|var)\s(?P<NAME>\w++)\s=\s["'`]\s{0,40}<[\w!](?s:.{0,2000}?)\bres\.(?:send|end)\((?P<HTML>(?P=NAME))\)
          - focus-metavariable: $HTML
    pattern-sanitizers:
      - patterns:
          - pattern: $CLEAN(...)
          - metavariable-regex:
              metavariable: $CLEAN
              regex: (?i)[\w.]*((?<!un)escape\w*|saniti[sz]e\w*|encode\w*|\besc\w*|xss|\bh|\be|stringify|render\w*|verify|jwt\.decode|readFileSync|execSync|xpath\.\w+)$
      - patterns:
          - pattern: $VALUE.$REPLACE($BRACKET, ...)
          - metavariable-regex: {metavariable: $REPLACE, regex: 'replace(All)?$'}
          - metavariable-regex: {metavariable: $BRACKET, regex: '/</g|/\[.*<.*\]/g|.<.$'}

  - id: stored-xss
    weakness: unescaped-output
    title: "Cross-site scripting: a record's text is pasted into HTML"
    recommendation: Render it through a template that escapes, or escape it for the place where it is written.
    patterns:
      # One report for a piece of HTML: the match takes the rest of the template, or of the lines that add to it.
      - pattern-regex: |-
          (?x)
          <[a-z][^<>\n]{0,200}>[^<>`\n]{0,80}?(?:(?P<TEMPLATE>\$\{)|["']\s?\+\s?)
          \K(?!req\.|process\.|config\.|e\.|err\.|error\.)[a-z]\w{0,30}(?:\[\w\])?\.
          (?i:\w{0,20}(?:username|firstname|lastname|fullname|comment|message|description|content|email|bio|note)|name|title|text|body)
          \s?(?=\}|\+|\|\|)
          (?(TEMPLATE)[^`]*+|[^\n]*+(?:\n\s*+(?:\w++\x20\+=|["'+])[^\n]*+)*+)
      # Only a file that sends or shows HTML, and not in a tagged template, which escapes
      - pattern-regex: (?s)\A(?!.*?\bhtml`).*?(?:\bres\.(?:send|end|write)\(|\.innerHTML|\)\.(?:html|append)\(|insertAdjacentHTML).*
