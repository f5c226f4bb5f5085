rules:
  - id: path
    weakness: path-traversal
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: $FILES.$ACCESS($PATH, ...)
                  - metavariable-regex: {metavariable: $FILES, regex: '(System\.IO\.)?(File|Directory)$'}
                  - metavariable-regex: {metavariable: $ACCESS, regex: '(Read|Write|Append|Open|Create(Text)?$|Delete|Copy|Move|Replace|(Get|Enumerate)(Files|Directories))'}
              - pattern: File.Copy($SOURCE, $PATH, ...)
              - pattern: File.Move($SOURCE, $PATH, ...)
              - pattern: System.IO.File.Copy($SOURCE, $PATH, ...)
              - pattern: System.IO.File.Move($SOURCE, $PATH, ...)
              - pattern: new FileStream($PATH, ...)
              - pattern: new StreamReader((string $PATH), ...)
              - pattern: new StreamWriter((string $PATH), ...)
              - pattern: FileStream $STREAM = new($PATH, ...);
              - pattern: PhysicalFile($PATH, ...)
              - pattern: Results.File(Path.Combine(..., $PATH, ...), ...)
              - pattern: new PhysicalFileResult($PATH, ...)
              - pattern: new FilePathResult($PATH, ...)
              - pattern: File(Server.MapPath($PATH), ...)
              - pattern: $RESPONSE.WriteFile($PATH)
              - pattern: $RESPONSE.TransmitFile($PATH)
              - pattern: $RESPONSE.SendFileAsync($PATH, ...)
              - pattern: $UPLOAD.SaveAs($PATH)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(\b(File|Directory)\.|FileStream|Results\.File|new (Stream(Reader|Writer)|FilePathResult)\(|PhysicalFile|MapPath|(Write|Transmit)File|SendFileAsync|SaveAs\().*'}
          - focus-metavariable: $PATH
    pattern-sanitizers:
      - pattern: Path.GetFileName(...)
      - pattern: System.IO.Path.GetFileName(...)
      - pattern: Path.GetFileNameWithoutExtension(...)
      - pattern: Path.GetExtension(...)
      - &contained
        patterns:
          - pattern-either:
              - patterns:
                  - pattern: $CHECKED.StartsWith(...)
                  - pattern-inside:
                      pattern-regex: '(?s)\A.*?GetFullPath.*'
              - pattern: $CHECKED.Contains("..", ...)
              - pattern: $CHECKED.IndexOfAny(Path.GetInvalidFileNameChars())
          - focus-metavariable: $CHECKED
        by-side-effect: true

  - id: archive-entry
    weakness: path-traversal
    title: "Path traversal: an archive's entry chooses where it is written"
    pattern-sources:
      - pattern: $ENTRY.FullName
    pattern-sanitizers:
      - *contained
    pattern-sinks:
      - patterns:
          - pattern: $ENTRY.ExtractToFile($PATH, ...)
          - focus-metavariable: $PATH

  - id: ssrf
    weakness: ssrf
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $CLIENT.$SEND($URL, ...)
                      - pattern: $CLIENT.$SEND<$REPLY>($URL, ...)
                  - metavariable-regex:
                      metavariable: $SEND
                      regex: '(Get(String|Stream|ByteArray|FromJson)Async|(Post|Put)AsJsonAsync|Download(String|Data|File)(Task)?(Async)?)$'
                  - metavariable-regex: {metavariable: $CLIENT, regex: &client '(?i)(new |[\w.]{0,100}\.)?_?(http|wc|(http|web|create)?client(\(.*\))?)$'}
              - patterns:
                  - pattern: $CLIENT.$SEND($URL, ...)
                  - metavariable-regex: {metavariable: $SEND, regex: '(Get|Post|Put|Patch|Delete)Async$'}
                  - metavariable-regex: {metavariable: $CLIENT, regex: *client}
              - pattern: new HttpRequestMessage($METHOD, $URL)
              - pattern: new HttpRequestMessage($METHOD, $URL) { ... }
              - pattern: WebRequest.Create($URL)
              - pattern: WebRequest.CreateHttp($URL)
              - pattern: HttpWebRequest.Create($URL)
              - pattern: new RestClient($URL)
          - focus-metavariable: $URL
    pattern-sanitizers:
      # What follows a fixed host and the start of a path or query cannot change the host
      - &after-the-host
        patterns:
          - pattern: $START + $REST
          - metavariable-regex: {metavariable: $START, regex: '(?s).{0,400}?((?<![:/"])/(?!/)|"/\w|\+\s*"/"|\?[\w"])'}
          - focus-metavariable: $REST
      - &interpolated-after-the-host
        pattern-regex: '\$@?"(/\w|[^"\n]{0,200}?([\w}~]/|\?))\K[^"\n]{1,400}'
      - &formatted-after-the-host
        patterns:
          - pattern: $STRING.Format($FORMAT, ..., $REST, ...)
          - metavariable-regex: {metavariable: $FORMAT, regex: '@?"(/\w|[^"]{0,200}?([\w}~]/|\?))'}
          - focus-metavariable: $REST
      - &encoded
        patterns:
          - pattern: $ENCODER.$ENCODE(...)
          - metavariable-regex: {metavariable: $ENCODE, regex: '(EscapeDataString|UrlEncode)$'}
      - &query-values
        patterns:
          - pattern: QueryHelpers.AddQueryString($BASE, ..., $REST, ...)
          - focus-metavariable: $REST
      # An administrator who sets up an integration is meant to choose its address
      - patterns:
          - pattern: ($SETTINGS_TYPE $SETTINGS)
          - metavariable-regex: {metavariable: $SETTINGS_TYPE, regex: '\w*(Settings|Config(uration)?|Options)(Dto|Model|ViewModel)?$'}
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern-inside: "[$GUARD] class $CLASS { ... }"
                      - pattern-inside: "[$GUARD] $RETURNS $ACTION(...) { ... }"
                  - metavariable-regex: {metavariable: $GUARD, regex: '\w*(Admin|(Super|Power)User)'}
              - patterns:
                  - pattern-either:
                      - pattern-inside: "[Authorize($KIND = $RIGHT)] class $CLASS { ... }"
                      - pattern-inside: "[Authorize($KIND = $RIGHT)] $RETURNS $ACTION(...) { ... }"
                      - pattern-inside: "[Authorize($RIGHT)] class $CLASS { ... }"
                      - pattern-inside: "[Authorize($RIGHT)] $RETURNS $ACTION(...) { ... }"
                  - metavariable-regex: {metavariable: $RIGHT, regex: '(?i).*admin'}

  - id: redirect
    weakness: open-redirect
    recommendation: "Use `LocalRedirect`, or check the address with `Url.IsLocalUrl`."
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Redirect($URL)
              - pattern: RedirectPermanent($URL)
              - pattern: RedirectPreserveMethod($URL)
              - pattern: $RESPONSE.Redirect($URL, ...)
              - pattern: new RedirectResult($URL, ...)
          - focus-metavariable: $URL
    pattern-sanitizers:
      - *after-the-host
      - *interpolated-after-the-host
      - *formatted-after-the-host
      - *encoded
      - *query-values
      - patterns:
          - pattern-either:
              - pattern: $HELPER.IsLocalUrl($URL)
              - pattern: $HELPER.IsValidReturnUrl($URL)
              # IdentityServer's check: only an address of its own has a context
              - pattern: $HELPER.GetAuthorizationContextAsync($URL)
          - focus-metavariable: $URL
        by-side-effect: true
      - patterns:
          - pattern: Url.$LINK(...)
          - metavariable-regex: {metavariable: $LINK, regex: '(Action|ActionLink|Page|RouteUrl|Link)$'}

  - id: xml-entities
    weakness: xxe
    severity: medium
    recommendation: "Leave `XmlResolver` null, and `DtdProcessing` at `Prohibit`."
    pattern-either:
      - pattern: $READER.XmlResolver = new XmlUrlResolver()
      - pattern: XmlResolver = new XmlUrlResolver()
      - patterns:
          - pattern-either:
              - pattern: $SETTINGS.DtdProcessing = DtdProcessing.Parse
              - pattern: DtdProcessing = DtdProcessing.Parse
              - pattern: $SETTINGS.ProhibitDtd = false
          - pattern-not-inside:
              pattern-regex: '(?s)\A.*?XmlResolver\s*=\s*null.*'
      - pattern: XsltSettings.TrustedXslt
