rules:
  - id: ssrf
    weakness: ssrf
    untraced: medium
    pattern-sanitizers:
      # What comes before the request's value already ends the host.
      - patterns:
          - pattern-either:
              - pattern: f"$START{...}..."
              - pattern: '"$START" + $REST'
              - pattern: '"$START" % $REST'
              - pattern: '"$START".format(...)'
          - metavariable-regex:
              metavariable: $START
              regex: '\W*https?://[\w.:-]+[/?]'
              constant-propagation: true
      - &after-base
        patterns:
          - pattern-either:
              - pattern: f"{$BASE}..."
              - pattern: $BASE + $REST
          - metavariable-regex:
              metavariable: $BASE
              regex: '(\w+\.)*([A-Z][A-Z_]+|\w*(base|api|root)_?ur[li]\w*)$|(url_for|reverse)\(|\w*\.?config\['
      - pattern: urllib.parse.quote(...)
      - pattern: urllib.parse.quote_plus(...)
      - pattern: urllib.parse.urlencode(...)
      - pattern: $CURSOR.execute(...)
      - &checked-url
        patterns:
          - pattern: $CHECK(..., $URL, ...)
          - metavariable-regex: {metavariable: $CHECK, regex: '(?i)(\w+\.)*\w*(safe|allow|validate|is_local|trusted)\w*$'}
          - focus-metavariable: $URL
        by-side-effect: true
      - &checked-host
        patterns:
          - pattern-either:
              - pattern: urlparse($URL).hostname not in $HOSTS
              - pattern: urlparse($URL).netloc
          - focus-metavariable: $URL
        by-side-effect: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: requests.$METHOD($URL, ...)
                      - pattern: requests.$METHOD(..., url=$URL, ...)
                      - pattern: httpx.$METHOD($URL, ...)
                      - pattern: requests.Session(...).$METHOD($URL, ...)
                      - patterns:
                          - pattern: $CLIENT.$METHOD($URL, ...)
                          - pattern-either:
                              - pattern-inside: |
                                  with $FACTORY(...) as $CLIENT:
                                    ...
                              - pattern-inside: |
                                  $CLIENT = $FACTORY(...)
                                  ...
                          - metavariable-regex:
                              metavariable: $FACTORY
                              regex: '(requests\.[Ss]ession|httpx\.Client|(\w+\.)*(AsyncClient|ClientSession|(Async)?HTTPClient))$'
                  - metavariable-regex: {metavariable: $METHOD, regex: '(get|post|put|patch|delete|head|fetch)$'}
                  - metavariable-regex: {metavariable: $URL, regex: '(?!\w+\s*=)'}
              - pattern: requests.request($VERB, $URL, ...)
              - pattern: httpx.stream($VERB, $URL, ...)
              - pattern: urllib3.PoolManager(...).request($VERB, $URL, ...)
              - pattern: urllib.request.Request($URL, ...)
              - pattern: urllib.request.urlretrieve($URL, ...)
              - pattern: urllib.urlopen($URL, ...)
              - pattern: urllib2.urlopen($URL, ...)
              - patterns:
                  - pattern: urllib.request.urlopen($URL, ...)
                  - metavariable-regex: {metavariable: $URL, regex: '(?!req(uest)?$|.*Request\()'}
              - pattern: http.client.HTTPConnection($URL, ...)
              - pattern: http.client.HTTPSConnection($URL, ...)
              - pattern: socket.create_connection($URL, ...)
              - pattern: $CURL.setopt(pycurl.URL, $URL)
          - pattern-regex: '(?s)\A(?=.*?(?:\b(?:requests|httpx|aiohttp|urllib[23]|urllib\.request|pycurl)\b|urlopen|urlretrieve|HTTPS?Connection|HTTPClient|create_connection)).*'
          - focus-metavariable: $URL

  - id: redirect
    weakness: open-redirect
    confidence: high
    pattern-sanitizers:
      # A path on this site, or a fixed host, comes before the request's value.
      - patterns:
          - pattern-either:
              - pattern: f"$START{...}..."
              - pattern: '"$START" + $REST'
              - pattern: '"$START" % $REST'
              - pattern: '"$START".format(...)'
          - metavariable-regex:
              metavariable: $START
              regex: '["'']?(https?://[\w.:-]+[/?]|/?[\w-]+[/?]|/\w|/?[?#])'
              constant-propagation: true
      - *after-base
      - *checked-url
      - *checked-host
      - patterns:
          - pattern: $BUILD(...)
          - metavariable-regex:
              metavariable: $BUILD
              regex: '(?i)(\w+\.)*(url_for|reverse\w*|route_(url|path)|get_absolute_url|urlencode|save|execute|\w*safe\w*)$'
      # The application's own choice between the wanted address and a fallback
      - patterns:
          - pattern: $CHOOSE($WANTED, $FALLBACK, ...)
          - metavariable-regex: {metavariable: $CHOOSE, regex: '(\w+\.)*\w*(redirect|next)_(url|location|target)$'}
      # The page that the user is on, or came from
      - patterns:
          - pattern: $REQUEST.$PART
          - metavariable-regex: {metavariable: $PART, regex: '(url|uri|base_url|path|path_info|(get_)?full_path|referrer|META|headers)$'}
          # Only next to a redirect, since a function that returns a header is a source for all rules.
          - pattern-regex: '(?s)\A(?=.*?(?:[rR]edirect|HTTPFound|Location)).*'
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $REDIRECT($URL, ...)
                      - pattern: $REDIRECT(..., url=$URL, ...)
                      - pattern: $REDIRECT(..., location=$URL, ...)
                  - metavariable-regex:
                      metavariable: $REDIRECT
                      regex: >-
                        (?x)(\w+\.)*(redirect|HttpResponse(Permanent)?Redirect|RedirectResponse
                        |HTTP(Found|SeeOther|MovedPermanently|TemporaryRedirect|Redirect))$
                  - metavariable-regex: {metavariable: $URL, regex: '(?!\w+\s*=)'}
              - pattern: $HEADERS["Location"] = $URL
              - pattern: $RESPONSE.$SET("Location", $URL)
          - pattern-not-inside:
              patterns:
                - pattern: "if $CONDITION: ..."
                - metavariable-regex: {metavariable: $CONDITION, regex: '(?s)(?!not ).*((safe|allow|valid)\w*(url|redirect|host)\w*)\('}
          - pattern-regex: '(?s)\A(?=.*?(?:[rR]edirect(?:Response)?\((?!\)|url_for\(|reverse\()|HTTP(?:Found|SeeOther|Moved)|\WLocation\W[\],])).*'
          - focus-metavariable: $URL

  - id: link-from-host
    weakness: open-redirect
    title: A password reset link is built from the request's Host header
    cwe: 640
    recommendation: Take the site's address from the settings. Whoever chooses the host receives the victim's token.
    patterns:
      - pattern-regex: >-
          (?x)\brequest\.(?:host(?:_url)?\b|url_root\b|(?:headers|META)(?:\.get\(|\[)["'](?i:(?:HTTP_)?(?:X.Forwarded.)?Host)["'])
      - pattern-inside:
          patterns:
            - pattern: "def $FUNCTION(...): ..."
            - metavariable-regex: {metavariable: $FUNCTION, regex: '(?i).*(forgot|reset|recover)'}
