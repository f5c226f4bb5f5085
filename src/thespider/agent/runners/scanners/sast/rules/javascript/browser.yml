rules:
  - id: dom-xss
    weakness: xss
    title: "Cross-site scripting: the page's address or a message reaches HTML"
    recommendation: Set `textContent`, or clean the value with a sanitizer first.
    pattern-sources: &page-input
      - patterns:
          - pattern-either:
              - pattern: location.$PART
              - pattern: $WINDOW.location.$PART
          - metavariable-regex: {metavariable: $PART, regex: '(hash|search)$'}
      - pattern: new URL($ADDRESS).searchParams
      - pattern: document.URL
      - pattern: document.referrer
      - pattern: window.name
      - pattern: useSearchParams()
      - pattern: $ROUTE.snapshot.queryParams
      - pattern: $ROUTE.snapshot.queryParamMap
      - pattern: router.query
      - pattern: route.query
      - pattern-regex: \$route\.query\b
      - pattern: $ROUTE.snapshot.paramMap
      - patterns:
          - pattern-either:
              - pattern: $ROUTE.queryParams.subscribe(function ($VALUE) { ... })
              - pattern: $ROUTE.queryParamMap.subscribe(function ($VALUE) { ... })
          - focus-metavariable: $VALUE
      - patterns:
          - pattern: $EVENT.data
          - metavariable-regex: {metavariable: $EVENT, regex: '(e|ev|evt|event|message)$'}
          - pattern-regex: (?s)\A(?!.*?\b(?:e|ev|evt|event|message)\.(?:origin|source)\s?[!=)]).*?\bwindow\.(?:addEventListener\(.message|onmessage).*
    pattern-sanitizers:
      - &cleaned
        patterns:
          - pattern: $CLEAN(...)
          - metavariable-regex:
              metavariable: $CLEAN
              regex: (?i)[\w.]*((?<!un)escape\w*|saniti[sz]e|sanitizeHtml|encode\w*|\besc|xss|Number|parseInt|fetch)$
      # What is awaited comes from the server.
      - pattern: await $CALL(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $ELEMENT.innerHTML = $HTML
              - pattern: $ELEMENT.innerHTML += $HTML
              - pattern: $ELEMENT.outerHTML = $HTML
              - pattern: $ELEMENT.insertAdjacentHTML($WHERE, $HTML)
              - pattern: document.write($HTML)
              - pattern: document.writeln($HTML)
              - pattern: $ELEMENT.html($HTML)
              - pattern: $SANITIZER.bypassSecurityTrustHtml($HTML)
              - pattern: "({__html: $HTML})"
              - pattern: $SANITIZER.bypassSecurityTrustResourceUrl($HTML)
              - pattern: $SANITIZER.bypassSecurityTrustUrl($HTML)
              - pattern: eval($HTML)
              - patterns:
                  - pattern: $ELEMENT.$INSERT($HTML)
                  - metavariable-regex: {metavariable: $INSERT, regex: '(append|prepend|before|after)$'}
                  - metavariable-regex: {metavariable: $ELEMENT, regex: '(\$|jQuery)\('}
          - focus-metavariable: $HTML

  - id: dom-redirect
    weakness: open-redirect
    pattern-sources: *page-input
    pattern-sanitizers:
      - *cleaned
      - pattern: $START + $REST
      - pattern: "`...`"
      - patterns:
          - pattern: $URL.startsWith(...)
          - focus-metavariable: $URL
        by-side-effect: true
    options: {taint_assume_safe_comparisons: true}
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: window.location = $URL
              - pattern: location.href = $URL
              - pattern: $WINDOW.location.href = $URL
              - pattern: window.location.replace($URL)
              - pattern: window.location.assign($URL)
          - focus-metavariable: $URL

  - id: raw-html
    weakness: unescaped-output
    title: "Cross-site scripting: a value is shown as HTML"
    recommendation: Show it as text. If it must be HTML, clean it with a sanitizer first.
    patterns:
      - pattern-either:
          - pattern: "({__html: $HTML})"
          - pattern: $SANITIZER.bypassSecurityTrustHtml($HTML)
          - patterns:
              - pattern-either:
                  - pattern: $ELEMENT.innerHTML = $HTML
                  - pattern: $ELEMENT.innerHTML += $HTML
                  - pattern: $ELEMENT.html($HTML)
              - metavariable-regex:
                  metavariable: $HTML
                  regex: (?i)(marked(\.parse)?\(|\w+\.[\w.]*(name|title|comment|message|description|text|content|body|bio|value)$)
      - metavariable-regex:
          metavariable: $HTML
          regex: (?is)(?!.*(saniti[sz]e|purif|escape|clean|\bsafe|stringify|svg|icon|css|style|script|highlight|\bt\(|i18n))(?!(?-i:[A-Z_]+)$|["'][^+]*$|`[^$]*$)
      - pattern-not-regex: (?s)\A.*?DOMPurify.*
      - focus-metavariable: $HTML

  - id: secret-to-any-window
    weakness: data-exposure
    title: A token is posted to whatever page is in the other window
    recommendation: Name the origin that may receive it, in place of `*`.
    patterns:
      - pattern: $WINDOW.postMessage($MESSAGE, "*")
      - metavariable-regex: {metavariable: $MESSAGE, regex: '(?is).*(token|session|jwt|cookie|password|secret)'}

  - id: autoescape-off
    weakness: unescaped-output
    title: "Cross-site scripting: the template engine escapes nothing"
    recommendation: Turn escaping on, and mark only trusted values as HTML.
    pattern-regex: (?m)^(?![ \t]*+[/*])[^\n]{0,200}?\K\b(?:auto[eE]scape:\s?false|noEscape:\s?true|\$sceProvider\.enabled\(false)

  - id: electron-node
    weakness: debug-mode
    title: A page in an Electron window can use Node.js
    cwe: 829
    recommendation: Keep the defaults, and offer what the page needs through a preload script.
    pattern-regex: \b(?:nodeIntegration:\s?true|webSecurity:\s?false)
