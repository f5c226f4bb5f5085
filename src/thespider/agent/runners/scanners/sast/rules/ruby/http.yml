rules:
  - id: ssrf
    weakness: ssrf
    # What follows the start of the path or the query cannot change the host.
    pattern-sanitizers: &after_the_host
      - pattern-regex: '"((https?://[\w.:-]+|#\{(?!params)[^}\n]{1,80}\})[/?]|/\w|#\{\w+_(path|url)\b)[^"\n]{0,400}"'
      - patterns:
          - pattern: $START + $REST
          - metavariable-regex:
              metavariable: $START
              regex: (?s)(["'](https?://[^/"'#]+/|/\w)|.*\+\s*["'][/?]|\w+_(path|url)\b)
          - focus-metavariable: $REST
      # An address whose host was compared with another
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $ADDRESS.host == $HOST
              - pattern: $ADDRESS.host != $HOST
              - pattern: $HOSTS.include?($ADDRESS.host)
              - pattern: $ADDRESS.host.in?(...)
          - focus-metavariable: $ADDRESS
      # An address that the application's own check has seen
      - by-side-effect: true
        patterns:
          - pattern: $CHECK($ADDRESS, ...)
          - metavariable-regex:
              metavariable: $CHECK
              regex: (.*\W)?(\w+_)?(safe|allowed|trusted|public|local|internal)(_\w+)?[?!]$
          - focus-metavariable: $ADDRESS
      # A branch that gives the value only if it starts as expected
      - pattern-regex: when /\\A.{1,300}\n[ \t]{1,40}\K\w+(?=\n)
      # Going back to the referring page gives an attacker nothing.
      - pattern-regex: request\.(referr?er|(env|headers)\[.(HTTP_REFERER|Referer).\])
    pattern-sinks:
      - patterns:
          - pattern: $CLIENT.$METHOD($URL, ...)
          - metavariable-regex:
              metavariable: $CLIENT
              regex: (::)?(Net::HTTP|HTTParty|Faraday|RestClient|HTTP|HTTPX|Excon|Typhoeus|Down|TCPSocket)$
          - metavariable-regex:
              metavariable: $METHOD
              regex: (get|get_response|post|post_form|put|head|delete|start|new|open|download)$
          - metavariable-regex:
              metavariable: $URL
              regex: (?!(?!url:)\w+:\s)
          - focus-metavariable: $URL
      - patterns:
          - pattern-either:
              - pattern: URI.open($URL, ...)
              - pattern: URI.parse($URL).open
              - pattern: URI.parse($URL).read
              - pattern: OpenURI.open_uri($URL, ...)
          - focus-metavariable: $URL

  - id: redirect
    weakness: open-redirect
    pattern-sanitizers: *after_the_host
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: redirect_to($URL, ...)
              - pattern: redirect($URL, ...)
          - pattern-not: "redirect_to(..., allow_other_host: false, ...)"
          # A hash names a route.
          - metavariable-regex:
              metavariable: $URL
              regex: (?![{\[:]|\w+:\s|.*\.(merge|permit)\()
          - focus-metavariable: $URL

  - id: xss
    weakness: xss
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $HTML.html_safe
              - pattern: raw($HTML)
              - pattern: safe_concat($HTML)
              - pattern: ActiveSupport::SafeBuffer.new($HTML)
          - focus-metavariable: $HTML
      # Sinatra sends a route's last string as HTML.
      - patterns:
          - pattern-either:
              - pattern-inside: get(...) do ... end
              - pattern-inside: post(...) do ... end
          - pattern-regex: (?m)^[ \t]{1,40}(halt \d+, |return )?\K"[^\n]{0,400}"(?=(?:[ ]+#.*)?\n[ \t]{0,40}end\b)

  - id: unescaped-html
    weakness: unescaped-output
    confidence: low
    patterns:
      - pattern-either:
          - pattern: $HTML.html_safe
          - pattern: raw($HTML)
      - metavariable-regex:
          metavariable: $HTML
          regex: (?s)".*#\{[@\w.]+\.(\w*name|title|body|description|content|comment|message|email|bio|text)\}

  - id: csrf
    weakness: csrf
    # With an `only:` list, it is nearly always for a webhook or a sign-in callback.
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: skip_before_action(:verify_authenticity_token)
              - pattern: "skip_before_action(:verify_authenticity_token, raise: false)"
              - pattern: skip_before_filter(:verify_authenticity_token)
              - pattern: skip_forgery_protection
          - pattern-not-inside: "skip_forgery_protection(..., only: $ACTIONS, ...)"
          - pattern-not-inside: "skip_forgery_protection(..., if: $CONDITION, ...)"
          - pattern-regex: (?s)class (?![\w:]{0,80}(?i:api|hook|callback|oauth|saml|error|manifest|pwa))[\w:]{1,80}Controller < (?![\w:]{0,80}(?i:api)).*
          # Where nobody is signed in, there is no session to borrow.
          - pattern-not-regex: (?s)\A(?=.*skip_before_action :(?:authenticate|require_(?:login|user))\w*!?\n).*
      - pattern: $CONFIG.allow_forgery_protection = false
      - pattern: $CONFIG.default_protect_from_forgery = false
      - pattern: disable(..., :protection, ...)
      - pattern: set(:protection, false)
    paths:
      exclude: [test.rb, development.rb, api]

  - id: cors
    weakness: cors
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: $HEADERS["Access-Control-Allow-Origin"] = request.headers["Origin"]
              - pattern: $HEADERS["Access-Control-Allow-Origin"] = request.env["HTTP_ORIGIN"]
              - pattern: $HEADERS["Access-Control-Allow-Origin"] = request.origin
          - pattern-not-inside: |
              if $CONDITION
                ...
              end
      - patterns:
          - pattern-regex: (?s)origins[ (](/\.\*/|\{ ?(\|[\w, ]{1,40}\| )?true ?\}).{0,600}?credentials:\ true

  - id: cookie-not-httponly
    weakness: cookie-not-httponly
    pattern-either:
      - patterns:
          - pattern: $COOKIES[$NAME] = $VALUE
          - metavariable-regex:
              metavariable: $COOKIES
              regex: cookies(\.(permanent|signed|encrypted))*$
          - metavariable-regex:
              metavariable: $NAME
              regex: (?i)(?!.*[cx]srf).*(session|token|auth|jwt|remember)
          - metavariable-regex:
              metavariable: $VALUE
              regex: (?s)(?!nil$|""$|.*(?i:http_?only)\W{1,5}(?!false)\w|.*(options|\*\*|merge|cookie))
      - pattern: "$CONFIG.session_store(..., httponly: false, ...)"
      - pattern: "use(Rack::Session::Cookie, ..., httponly: false, ...)"

  - id: cookie-not-secure
    weakness: cookie-not-secure
    pattern-either:
      - pattern: "$CONFIG.session_store(..., secure: false, ...)"
      - pattern: "use(Rack::Session::Cookie, ..., secure: false, ...)"
    paths:
      exclude: [test.rb, development.rb]

  - id: marshal-cookies
    weakness: deserialization
    title: Cookies are read with Marshal, so a leaked key runs code
    severity: medium
    confidence: low
    recommendation: Set `cookies_serializer` to `:json`.
    pattern: $CONFIG.cookies_serializer = :marshal

  - id: no-tls
    weakness: cleartext-transport
    confidence: low
    pattern: $CONFIG.force_ssl = false
    paths:
      include: [production.rb]

  - id: debug
    weakness: debug-mode
    pattern-either:
      - pattern: $CONFIG.consider_all_requests_local = true
      - pattern: $CONFIG.web_console.development_only = false
    paths:
      include: [production.rb, application.rb]

  - id: json-unescaped
    weakness: unescaped-output
    title: JSON is written into pages without escaping HTML
    recommendation: Leave `escape_html_entities_in_json` on.
    pattern: $CONFIG.escape_html_entities_in_json = false

  - id: stack-trace
    weakness: error-disclosure
    patterns:
      - pattern-either:
          - pattern-inside: render(...)
          - pattern-inside: halt(...)
          - pattern-inside: error!(...)
      - pattern: $ERROR.backtrace
      - pattern-not-inside: |
          if $CONDITION
            ...
          end

  - id: line-anchors
    weakness: regex-injection
    title: A validation checks one line, not the whole value
    cwe: 777
    category: injection
    recommendation: Use `\A` and `\z`. In Ruby, `^` and `$` match at each line break.
    pattern-regex: (?m)^[ \t]{0,40}validates\w{0,20} .{0,200}(with:|:with =>) /\^.{1,200}\$/
