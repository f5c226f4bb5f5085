rules:
  - id: ssrf
    weakness: ssrf
    # What follows the start of the path or the query cannot change the host.
    pattern-sanitizers: &after_the_host
      - patterns:
          - pattern: $START . $REST
          - metavariable-regex:
              metavariable: $START
              regex: (?is)(["'](location:\s*)?(https?://[^/"'$]+/|/?[\w.-]+[/?]|/\w)|.*\.\s*["'][/?]|.*\?|\w+_url\(|route\()
          - focus-metavariable: $REST
      - pattern-regex: (?i)"(location:\s{0,3})?((https?://[\w.:-]+|\{\$this->\w+\})/|/?[\w.-]{1,80}[/?]|/\w)[^"\n]{0,400}"
      - pattern-regex: sprintf\(\s{0,40}["'](https?://[\w.:-]+/|/\w|%s/)[^;]{0,400}
      # An address that the application's own check has seen
      - by-side-effect: true
        patterns:
          - pattern: $CHECK($ADDRESS, ...)
          - metavariable-regex: &own_check
              metavariable: $CHECK
              regex: (?i)(.*\W)?(is|assert|ensure)_?(safe|allowed|trusted|public|local|internal)\w*$
          - focus-metavariable: $ADDRESS
      - patterns:
          - pattern-inside: if ($FIRST && $CHECK($ADDRESS, ...)) { ... }
          - metavariable-regex: *own_check
          - pattern: $ADDRESS
      # Going back to the same or the referring page gives an attacker nothing.
      - pattern-regex: \$_SERVER\[["'](HTTP_REFERER|PHP_SELF|REQUEST_URI|QUERY_STRING)["']\]
      - pattern-regex: (?i)\$request->header(s->get)?\(["']referer["']
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: curl_init($URL)
              - pattern: curl_setopt($HANDLE, CURLOPT_URL, $URL)
              - pattern: curl_setopt_array($HANDLE, [..., CURLOPT_URL => $URL, ...])
              - pattern: fsockopen($URL, ...)
              - pattern: get_headers($URL, ...)
              - pattern: wp_remote_get($URL, ...)
              - pattern: wp_remote_post($URL, ...)
              - pattern: wp_remote_request($URL, ...)
              - pattern: $CLIENT->request("=~/^(GET|POST|PUT|HEAD|DELETE)$/", $URL, ...)
          # The file's client refuses private addresses.
          - pattern-not-regex: &guarded_client (?s)\A(?=.*\b(?:NoPrivateNetworkHttpClient|Safe(?:Http|Curl|Client))).*
          - focus-metavariable: $URL
      - patterns:
          - pattern-either:
              - pattern: $CLIENT::$METHOD($URL, ...)
              - pattern: $CLIENT->$METHOD($URL, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (get|post|put|head)$
          - metavariable-regex:
              metavariable: $CLIENT
              regex: (Http\b|\$(this->)?(client|http|httpClient|guzzle)$)
          - pattern-not-regex: *guarded_client
          - focus-metavariable: $URL

  - id: redirect
    weakness: open-redirect
    pattern-sanitizers: *after_the_host
    pattern-sinks:
      - patterns:
          - pattern: header($URL, ...)
          - metavariable-regex:
              metavariable: $URL
              regex: (?i)["']location:|["']refresh:.*url=
          - focus-metavariable: $URL
      - patterns:
          - pattern-either:
              - pattern: redirect($URL, ...)
              - pattern: redirect()->to($URL, ...)
              - pattern: redirect()->away($URL, ...)
              - pattern: Redirect::to($URL, ...)
              - pattern: Redirect::away($URL, ...)
              - pattern: $CONTROLLER->redirect($URL, ...)
              - pattern: new RedirectResponse($URL, ...)
              - pattern: $RESPONSE->withHeader("Location", $URL)
              - pattern: wp_redirect($URL, ...)
          - metavariable-regex:
              metavariable: $URL
              regex: (?!\[|array\()
          - focus-metavariable: $URL

  - id: xss
    weakness: xss
    pattern-sanitizers:
      - exact: true
        patterns:
          - pattern: $ESCAPE(...)
          - metavariable-regex:
              metavariable: $ESCAPE
              regex: \\?(htmlspecialchars|htmlentities|strip_tags|esc_(?!sql)\w+|wp_kses\w*|sanitize_\w+)$
      - exact: true
        patterns:
          - pattern: filter_var($VALUE, $FILTER, ...)
          - metavariable-regex:
              metavariable: $FILTER
              regex: \\?FILTER_SANITIZE_(STRING|EMAIL|ENCODED|(FULL_)?SPECIAL_CHARS)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: echo ..., $HTML, ...;
              - pattern: print($HTML)
              - pattern: printf(..., $HTML, ...)
              - pattern: die($HTML)
              - pattern: exit($HTML)
              - pattern: wp_die($HTML, ...)
              - pattern: new HtmlString($HTML)
          - pattern-not-inside: |
              header("=~/(?i)content-type: *(application.json|text.plain|text.csv)/");
              ...
          - focus-metavariable: $HTML
      # An array becomes JSON.
      - patterns:
          - pattern-either:
              - pattern: new Response($HTML)
              - pattern: response($HTML)
              - pattern: $RESPONSE->getBody()->write($HTML)
              - pattern: $RESPONSE->setContent($HTML)
          - metavariable-regex:
              metavariable: $HTML
              regex: (["']|sprintf\(|\$html$)
          - focus-metavariable: $HTML
      # Markup that is put together for later
      - patterns:
          - pattern-either:
              - pattern: $PAGE .= $HTML
              - pattern: return $HTML;
          - metavariable-regex:
              metavariable: $HTML
              regex: (?s)["'].{0,200}</?(p|div|span|pre|a|b|em|h\d|li|td|br|input|img|option|script)\b
          - focus-metavariable: $HTML

  - id: mail-header
    weakness: header-injection
    title: "Header injection: request data reaches an email's headers"
    cwe: 93
    pattern-sanitizers:
      - exact: true
        pattern-either:
          - pattern: filter_var(...)
          - pattern: sanitize_text_field(...)
      - by-side-effect: true
        patterns:
          - pattern: filter_var($ADDRESS, FILTER_VALIDATE_EMAIL) === $RESULT
          - focus-metavariable: $ADDRESS
    pattern-sinks:
      - patterns:
          - pattern: mail($TO, $SUBJECT, $BODY, $HEADERS, ...)
          - focus-metavariable: $HEADERS

  - id: cors
    weakness: cors
    pattern-either:
      - patterns:
          - pattern: header($HEADER, ...)
          - metavariable-regex:
              metavariable: $HEADER
              regex: (?i)["']Access-Control-Allow-Origin:.*HTTP_ORIGIN
          - pattern-not-inside: if (<... in_array(...) ...>) { ... }
          - pattern-not-inside: if (<... preg_match(...) ...>) { ... }
      - pattern: '[..., "allowed_origins" => ["*"], ..., "supports_credentials" => true, ...]'

  - id: csrf
    weakness: csrf
    pattern-either:
      - pattern: '$MIDDLEWARE->validateCsrfTokens(except: [..., "*", ...])'
      - patterns:
          - pattern-inside: class VerifyCsrfToken extends $BASE { ... }
          - pattern-regex: \$except = \[\s{0,80}["']/?\*["']
      - patterns:
          - pattern: $CONTROLLER->enableCsrfValidation = false
          - pattern-not-inside: if (...) { ... }
      - pattern: $config["csrf_protection"] = false

  - id: cookie-not-httponly
    weakness: cookie-not-httponly
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: setcookie($NAME, $VALUE)
              - pattern: setcookie($NAME, $VALUE, $EXPIRES)
              - pattern: setcookie($NAME, $VALUE, $EXPIRES, $PATH)
              - pattern: setcookie($NAME, $VALUE, $EXPIRES, $PATH, $DOMAIN)
              - pattern: setcookie($NAME, $VALUE, $EXPIRES, $PATH, $DOMAIN, $SECURE)
              - pattern: setcookie($NAME, $VALUE, $EXPIRES, $PATH, $DOMAIN, $SECURE, false)
          - pattern-not: setcookie($NAME, $VALUE, [..., "httponly" => $SETTING, ...])
          - pattern-not: setcookie($NAME, $VALUE, $options)
          - metavariable-regex: &session_cookie
              metavariable: $NAME
              regex: (?i)(?!.*[cx]srf).*(sess|token|auth|jwt|remember)
          - metavariable-regex: &not_a_removal
              metavariable: $VALUE
              regex: (?i)(?!(''|""|null|false)$)
      - pattern-regex: ini_set\(\s?["']session\.cookie_httponly["'],\s?["']?(?i:0|false|off)\b
      - pattern-regex: (?m)^[ \t]{0,20}["']http_only["'] => false

  - id: cookie-not-secure
    weakness: cookie-not-secure
    confidence: low
    pattern-either:
      - patterns:
          - pattern-either:
              - pattern: setcookie($NAME, $VALUE, $EXPIRES, $PATH, $DOMAIN, false, ...)
              - pattern: setcookie($NAME, $VALUE, [..., "secure" => false, ...])
          - metavariable-regex: *session_cookie
          - metavariable-regex: *not_a_removal
      - pattern: session_set_cookie_params([..., "secure" => false, ...])
      - pattern-regex: ini_set\(\s?["']session\.cookie_secure["'],\s?["']?(?i:0|false|off)\b

  - id: session-id-from-request
    weakness: session-fixation
    title: A request chooses the session's id
    recommendation: Let PHP make the id, and take it only from its cookie.
    pattern-either:
      - pattern: session_id($_GET[...])
      - pattern: session_id($_POST[...])
      - pattern: session_id($_REQUEST[...])

  - id: debug
    weakness: debug-mode
    patterns:
      - pattern-either:
          - pattern: ini_set("display_errors", 1)
          - pattern: ini_set("display_errors", true)
          - pattern: ini_set("display_errors", "=~/(?i)^(1|on)$/")
          - pattern: define("WP_DEBUG", true)
          - pattern: env("APP_DEBUG", true)
          - pattern: $APP->addErrorMiddleware(true, ...)
      - pattern-not-inside: if (...) { ... }
      - pattern-not-inside: "switch ($MODE) { case $CHOICE: ... }"

  - id: phpinfo
    weakness: data-exposure
    title: The server's settings and environment are shown
    recommendation: Remove the call, or put it behind the administrator's sign-in.
    patterns:
      - pattern: phpinfo()
      - pattern-not-inside: function $NAME(...) { ... }
      - pattern-not-inside: if (...) { ... }

  - id: error-details
    weakness: error-disclosure
    severity: low
    patterns:
      - pattern-either:
          - pattern: die($TEXT)
          - pattern: exit($TEXT)
          - pattern: echo $TEXT;
      - metavariable-regex:
          metavariable: $TEXT
          regex: (?s).*(mysqli?_error\(|pg_last_error\(|getTraceAsString\()
