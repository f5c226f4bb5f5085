rules:
  - id: path
    weakness: path-traversal
    pattern-sanitizers:
      # Rack removes the folders from an upload's name.
      - exact: true
        pattern: $UPLOAD.original_filename
      - exact: true
        pattern: $UPLOAD[:tempfile]
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: $PATH.start_with?(...)
              - pattern: $PATH.to_s.start_with?(...)
              - pattern: $PATH.include?("..")
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: File.$METHOD($PATH, ...)
              - pattern: IO.$METHOD($PATH, ...)
              - pattern: Dir.$METHOD($PATH, ...)
          - metavariable-regex:
              metavariable: $METHOD
              regex: (open|new|(bin)?(read|write)|readlines|foreach|delete|unlink|rename|glob|entries|children)$
          # A parameter that is opened as it is, is nearly always an upload.
          - metavariable-regex:
              metavariable: $PATH
              regex: (?!params\[:(file|upload|image|attachment)\]$)
          - focus-metavariable: $PATH
      - patterns:
          - pattern-either:
              - pattern: send_file($PATH, ...)
              - pattern: FileUtils.$CHANGE(..., $PATH, ...)
              - pattern: "render(..., file: $PATH, ...)"
              - pattern: Rails.root.join(..., $PATH, ...).read
              - pattern: Pathname.new($PATH).read
          - focus-metavariable: $PATH

  - id: chosen-view
    weakness: path-traversal
    title: A request chooses which view is rendered
    severity: medium
    recommendation: Look the view up in a fixed list.
    patterns:
      - pattern-either:
          - pattern: render(params[$KEY], ...)
          - pattern: "render(..., template: params[$KEY], ...)"
          - pattern: "render(..., partial: params[$KEY], ...)"
      - pattern-not-inside: |
          if $ALLOWED.include?(params[$KEY])
            ...
          end
      - pattern-not-inside: |
          $LEAVE unless $ALLOWED.include?(params[$KEY])
          ...

  - id: upload
    weakness: unrestricted-upload
    severity: medium
    pattern-sources:
      - pattern: $UPLOAD.original_filename
      - pattern: params[...][:filename]
    pattern-sanitizers:
      - pattern: File.extname(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: File.open($PATH, "=~/^w/", ...)
              - pattern: File.write($PATH, ...)
              - pattern: File.binwrite($PATH, ...)
              - pattern: FileUtils.cp($FROM, $PATH, ...)
              - pattern: FileUtils.mv($FROM, $PATH, ...)
          - focus-metavariable: $PATH

  - id: xxe
    weakness: xxe
    pattern-either:
      - patterns:
          - pattern: $CONFIG.noent
          - pattern-regex: (?s)Nokogiri.*
      - pattern: Nokogiri::XML::ParseOptions::NOENT
      - pattern: $PARSER.default_substitute_entities = true
