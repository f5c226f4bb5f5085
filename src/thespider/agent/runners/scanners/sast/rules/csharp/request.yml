# Some sinks in this folder have a `pattern-regex` that spans a whole file with certain words in it. The engine then
# skips all other files, which a type's name in a pattern does not make it do.

options:
  taint_assume_safe_numbers: true
  taint_assume_safe_booleans: true

sources:
  # The request of ASP.NET Core, MVC and Web Forms
  - patterns:
      - pattern-either:
          - pattern: Request.$PART
          - pattern: $CONTEXT.Request.$PART
          - pattern: (HttpRequest $REQUEST).$PART
          - pattern: (HttpRequestBase $REQUEST).$PART
      - metavariable-regex:
          metavariable: $PART
          regex: '(Query|QueryString|Form|Params|Headers|Cookies|RouteValues|Body|InputStream|Files|RawUrl|PathInfo|UrlReferrer|UserAgent|Unvalidated|ReadFormAsync|ReadFromJsonAsync)$'
  - pattern: Request[$NAME]
  - pattern: $CONTEXT.Request[$NAME]
  - pattern: (IFormFile $UPLOAD).FileName
  - pattern: (HttpPostedFileBase $UPLOAD).FileName
  - pattern: $CONTROL.PostedFile.FileName
  # A text box of Web Forms is declared in another file, so only its name tells
  - patterns:
      - pattern: $CONTROL.Text
      - pattern-inside:
          pattern-regex: '(?s)\A.*?System\.Web\.UI.*'
      - metavariable-regex: {metavariable: $CONTROL, regex: '(txt|tb)[A-Z_]|\w*TextBox\w*$'}
  # Parameters that model binding fills in
  - patterns:
      - pattern-either:
          - pattern: $RETURNS $HANDLER(..., [$BINDING] $INPUT_TYPE $INPUT, ...) { ... }
          - pattern: $RETURNS $HANDLER(..., [$BINDING(...)] $INPUT_TYPE $INPUT, ...) { ... }
      - metavariable-regex: {metavariable: $BINDING, regex: 'From(Query|Route|Form|Body|Header|Uri)$'}
      - focus-metavariable: $INPUT
  # What a collection of the request writes to an `out` variable
  - patterns:
      - pattern: $VALUES.TryGetValue($NAME, out $INPUT)
      - metavariable-regex: {metavariable: $VALUES, regex: '[\w.]*\b[rR]equest\.(Query|Form|Headers|Cookies|RouteValues)$'}
      - focus-metavariable: $INPUT
    by-side-effect: true
  # The handlers of a Razor page
  - patterns:
      - pattern-inside: "class $PAGE : PageModel { ... }"
      - pattern: public $RETURNS $HANDLER(..., string $INPUT, ...) { ... }
      - metavariable-regex: {metavariable: $HANDLER, regex: 'On(Get|Post|Put|Delete)'}
      - focus-metavariable: $INPUT
  # A SignalR client calls any public method of a hub
  - patterns:
      - pattern-inside: "class $HUB : Hub { ... }"
      - pattern: public $RETURNS $HANDLER(..., string $INPUT, ...) { ... }
      - focus-metavariable: $INPUT

sanitizers:
  # Values that cannot hold free text
  - patterns:
      - pattern: ($CLEAN_TYPE $CLEAN)
      - metavariable-regex:
          metavariable: $CLEAN_TYPE
          regex: '((u?int|u?long|short|decimal|double|float|bool|Guid|DateTime(Offset)?|DateOnly|TimeSpan|CancellationToken)(\?|\[\])?|\w+<(int|long|Guid)>)$'
      - metavariable-regex: {metavariable: $CLEAN, regex: '\w+$'}
    exact: true
  - patterns:
      - pattern-either:
          - pattern: $OWNER.Parse(...)
          - pattern: $OWNER.Parse<$ENUM>(...)
          - pattern: new $OWNER(...)
      - metavariable-regex: {metavariable: $OWNER, regex: '(u?int|u?long|short|Int\d+|decimal|double|float|bool|Guid|DateTime(Offset)?|Enum|IPAddress)$'}
    exact: true
  - patterns:
      - pattern: $OWNER.$METHOD(...)
      - metavariable-regex: {metavariable: $METHOD, regex: '(To(U?Int\d+|Decimal|Double|Boolean|DateTime|HexString)|ComputeHash|HashData|GetHashCode)$'}
    exact: true
  # What a request looks up is stored data, not the request's own
  - patterns:
      - pattern-either:
          - pattern: $OWNER.$METHOD(...)
          - pattern: $OWNER.$METHOD<$ENTITY>(...)
      - metavariable-regex: {metavariable: $OWNER, regex: '(?i)[\w.]{0,200}(repository|repo|service|manager|store|cache|provider)$'}
      - metavariable-regex:
          metavariable: $METHOD
          regex: '(Find|Get|Load|Fetch|List|Search|Lookup|Count|Save|Create|Update|Add|Insert|Generate|Authenticate)'
    exact: true
  - patterns:
      - pattern: $RECORDS.$METHOD($CONDITION)
      - metavariable-regex: {metavariable: $METHOD, regex: '(Where|Find|(First|Single|Last)(OrDefault)?)(Async)?$'}
      - metavariable-regex: {metavariable: $CONDITION, regex: '\w+\s*=>'}
      - focus-metavariable: $CONDITION
  - patterns:
      - pattern-either:
          - pattern: $TABLE[$KEY]
          - pattern: $CONTEXT.$TABLE.Find($KEY)
          - pattern: $CONTEXT.$TABLE.FindAsync($KEY)
      - focus-metavariable: $KEY
  # A value that was checked against a list or a pattern
  - patterns:
      - pattern-either:
          - patterns:
              - pattern-either:
                  - pattern: $ALLOWED.Contains($CHECKED, ...)
                  - pattern: $ALLOWED.ContainsKey($CHECKED)
                  - pattern: $ALLOWED.IsMatch($CHECKED)
              - metavariable-regex: {metavariable: $ALLOWED, regex: '(?i)[\w.]{0,100}((?<!dis)allow|white|(?<!in)valid|permit|support|known|safe|sortable)'}
          - patterns:
              - pattern: Regex.IsMatch($CHECKED, $SHAPE, ...)
              - metavariable-regex: {metavariable: $SHAPE, regex: '@?"\^(\(\w|\[[^^]|\\+[wd])'}
      - focus-metavariable: $CHECKED
    by-side-effect: true

propagators:
  - patterns:
      - pattern: $HOLDER.$STORE(..., $STORED, ...)
      - metavariable-regex: {metavariable: $STORE, regex: '(Append(Line|Format|Join)?|AddRange|Enqueue|Push)$'}
    from: $STORED
    to: $HOLDER
  - pattern: $HOLDER.Add($STORED)
    from: $STORED
    to: $HOLDER
  # The engine cannot reach back to the head of a chain, so the data goes to where the text is read
  - patterns:
      - pattern-inside: $RETURNS $METHOD(...) { ... $HOLDER.Append(...). ... .Append($STORED). ...; ... }
      - pattern: $BUILDER.ToString()
      - metavariable-comparison: {comparison: str($HOLDER) == str($BUILDER)}
    from: $STORED
    to: $BUILDER
