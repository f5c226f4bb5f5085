rules:
  - id: command
    weakness: command-injection
    recommendation: "Start a fixed program with no shell, and add the value to `ArgumentList`."
    pattern-sinks:
      # The program's name
      - patterns:
          - pattern-either:
              - pattern: System.Diagnostics.Process.Start($COMMAND, ...)
              - pattern: Process.Start($COMMAND, ...)
              - pattern: new ProcessStartInfo($COMMAND, ...)
              - pattern: ProcessStartInfo $START = new($COMMAND, ...);
              - pattern: new ProcessStartInfo($COMMAND, ...) { ... }
              - pattern: new ProcessStartInfo(...) { ..., FileName = $COMMAND, ... }
              - pattern: (ProcessStartInfo $START).FileName = $COMMAND
              - pattern: $PROCESS.StartInfo.FileName = $COMMAND
              - pattern: $POWERSHELL.AddScript($COMMAND, ...)
          - pattern-not: Process.Start((ProcessStartInfo $COMMAND))
          - focus-metavariable: $COMMAND
      # Any argument, in a file that starts a shell
      - patterns:
          - pattern-either: &arguments
              - pattern: System.Diagnostics.Process.Start($PROGRAM, $TEXT)
              - pattern: Process.Start($PROGRAM, $TEXT)
              - pattern: new ProcessStartInfo($PROGRAM, $TEXT)
              - pattern: ProcessStartInfo $START = new($PROGRAM, $TEXT);
              - pattern: new ProcessStartInfo($PROGRAM, $TEXT) { ... }
              - pattern: new ProcessStartInfo(...) { ..., Arguments = $TEXT, ... }
              - pattern: (ProcessStartInfo $START).Arguments = $TEXT
              - pattern: $PROCESS.StartInfo.Arguments = $TEXT
          - pattern-inside: &starts-a-shell
              pattern-regex: '(?is)\A.*?"([\w/]{0,20}/)?((ba|z|da)?sh|cmd|powershell|pwsh)(\.exe)?".*'
          - focus-metavariable: $TEXT
      - patterns:
          - pattern: $START.ArgumentList.Add($TEXT)
          - pattern-inside: *starts-a-shell
          - focus-metavariable: $TEXT

  - id: arguments
    weakness: command-injection
    title: "Argument injection: request data reaches a program's command line"
    severity: high
    recommendation: "Add the value to `ArgumentList`. In `Arguments`, a space or a quote starts another argument."
    pattern-sinks:
      - patterns:
          - pattern-either: *arguments
          - pattern-not-inside: *starts-a-shell
          - focus-metavariable: $TEXT

  - id: code
    weakness: code-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: CSharpScript.$RUN($CODE, ...)
              - pattern: CSharpScript.$RUN<$RESULT>($CODE, ...)
              - pattern: $PROVIDER.CompileAssemblyFromSource($OPTIONS, $CODE)
              - pattern: Assembly.Load($CODE)
              - pattern: Assembly.LoadFrom($CODE)
              - pattern: Assembly.LoadFile($CODE)
          - focus-metavariable: $CODE

  - id: template
    weakness: template-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Razor.Parse($TEMPLATE, ...)
              - pattern: $ENGINE.RunCompile($TEMPLATE, $KEY, $TYPE, $MODEL, ...)
              - pattern: $ENGINE.CompileRenderStringAsync($KEY, $TEMPLATE, ...)
              - pattern: Scriban.Template.Parse($TEMPLATE, ...)
          - focus-metavariable: $TEMPLATE

  - id: deserialization
    weakness: deserialization
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: ($FORMATTER $READER).Deserialize($DATA, ...)
                      - pattern: ($FORMATTER $READER).ReadObject($DATA, ...)
                  - metavariable-regex: {metavariable: $FORMATTER, regex: &formatters '[\w.]*((Binary|Soap|Los|ObjectState)Formatter|NetDataContractSerializer)$'}
              - pattern: XamlReader.Parse($DATA)
              - pattern: XamlReader.Load($DATA)
              - pattern: new XmlSerializer(Type.GetType($DATA))
              - pattern: new DataContractSerializer(Type.GetType($DATA))
              - patterns:
                  - pattern-either:
                      - pattern: JsonConvert.DeserializeObject($DATA, $SETTINGS)
                      - pattern: JsonConvert.DeserializeObject<$TYPE>($DATA, $SETTINGS)
                  - pattern-inside:
                      pattern-regex: '(?s)\A.*?TypeNameHandling\.(All|Auto|Objects|Arrays).*'
                  - pattern-not-inside: &limits-types
                      pattern-regex: '(?s)\A.*?SerializationBinder.*'
          - focus-metavariable: $DATA

  - id: unsafe-serializer
    weakness: deserialization
    title: "A serializer creates any class that its input names"
    severity: medium
    recommendation: "Use `System.Text.Json`, or limit the types with a `SerializationBinder`."
    pattern-either:
      - patterns:
          - pattern: ($FORMATTER $READER).Deserialize(...)
          - metavariable-regex: {metavariable: $FORMATTER, regex: *formatters}
      - pattern: new JavaScriptSerializer(new SimpleTypeResolver())
      - patterns:
          - pattern: TypeNameHandling.$MODE
          - metavariable-regex: {metavariable: $MODE, regex: '(All|Auto|Objects|Arrays)$'}
          - pattern-not-inside: JsonConvert.SerializeObject(...)
          - pattern-not-inside: *limits-types

  - id: regex
    weakness: regex-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: new Regex($REGEX)
              - pattern: new Regex($REGEX, $OPTIONS)
              - pattern: Regex.IsMatch($TEXT, $REGEX)
              - pattern: Regex.Match($TEXT, $REGEX)
              - pattern: Regex.Matches($TEXT, $REGEX)
              - pattern: Regex.Replace($TEXT, $REGEX, $REPLACEMENT)
          - pattern-not: new Regex($REGEX, <... RegexOptions.NonBacktracking ...>)
          - focus-metavariable: $REGEX
    pattern-sanitizers:
      - pattern: Regex.Escape(...)
