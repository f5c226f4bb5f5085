rules:
  - id: path
    weakness: path-traversal
    pattern-sanitizers:
      - exact: true
        pattern-either:
          - pattern: filepath.Base(...)
          - pattern: path.Base(...)
          - pattern: filepath.Ext(...)
          - pattern: path.Ext(...)
          - pattern: $PACKAGE.Clean("/" + $NAME)
          # mime/multipart removes the folders.
          - pattern: $UPLOAD.Filename
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: strings.Contains($PATH, "..")
              - pattern: $PATH == "" || strings.Contains($PATH, "..")
              - pattern: strings.HasPrefix($PATH, $FOLDER)
              - pattern: filepath.Rel($FOLDER, $PATH)
              - pattern: fs.ValidPath($PATH)
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.$FUNCTION($PATH, ...)
              - pattern: ioutil.$FUNCTION($PATH, ...)
          - metavariable-regex:
              metavariable: $FUNCTION
              regex: (Open|OpenFile|Create|ReadFile|WriteFile|ReadDir|Remove|RemoveAll|Mkdir|MkdirAll|Rename|Chmod)$
          - focus-metavariable: $PATH
      - patterns:
          - pattern-either:
              - pattern: os.Rename($FROM, $PATH)
              - pattern: template.ParseFiles(..., $PATH, ...)
              - pattern: $CONTEXT.SaveUploadedFile($UPLOAD, $PATH, ...)
              - pattern: $CONTEXT.SaveFile($UPLOAD, $PATH)
              - pattern: $CONTEXT.FileAttachment($PATH, $NAME)
              - pattern: $CONTEXT.SendFile($PATH, ...)
              - pattern: "($CONTEXT : *gin.Context).File($PATH)"
              - pattern: "($CONTEXT : echo.Context).File($PATH)"
              - pattern: "($CONTEXT : echo.Context).Attachment($PATH, $NAME)"
              - pattern: "($CONTEXT : *fiber.Ctx).Download($PATH, ...)"
          - focus-metavariable: $PATH
      # ServeFile refuses a request whose own path has "..".
      - patterns:
          - pattern: http.ServeFile($WRITER, $REQUEST, $PATH)
          - metavariable-regex:
              metavariable: $PATH
              regex: (?!.*URL\.Path)
          - focus-metavariable: $PATH

  - id: upload
    weakness: unrestricted-upload
    severity: medium
    options:
      taint_assume_safe_booleans: true
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern-inside: |
                  $UPLOAD, $ERROR := $CONTEXT.FormFile(...)
                  ...
              - pattern-inside: |
                  $FILE, $UPLOAD, $ERROR := $REQUEST.FormFile(...)
                  ...
          - pattern: $UPLOAD.Filename
    pattern-sanitizers:
      - pattern: filepath.Ext(...)
      # The handler looks at the type.
      - patterns:
          - pattern-inside: |
              $SUFFIX := <... filepath.Ext($UPLOAD.Filename) ...>;
              ...
          - pattern: $UPLOAD.Filename
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.Create($PATH)
              - pattern: os.OpenFile($PATH, ...)
              - pattern: os.WriteFile($PATH, ...)
              - pattern: $CONTEXT.SaveUploadedFile($FILE, $PATH, ...)
              - pattern: $CONTEXT.SaveFile($FILE, $PATH)
          - focus-metavariable: $PATH

  - id: archive-path
    weakness: path-traversal
    title: "Path traversal: an archive's entry chooses where it is unpacked"
    severity: medium
    recommendation: Refuse an entry unless `filepath.IsLocal` accepts its name, or write through `os.Root`.
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern-inside: for $INDEX, $ENTRY := range $ARCHIVE.File { ... }
              - pattern-inside: |
                  $ENTRY, $ERROR := $ARCHIVE.Next()
                  ...
          - pattern: $ENTRY.Name
          - pattern-not-inside: |
              if <... filepath.IsLocal($ENTRY.Name) ...> { ... }
              ...
          - pattern-not-inside: |
              if <... strings.Contains($ENTRY.Name, "..") ...> { ... }
              ...
    pattern-sanitizers:
      - pattern: filepath.Base(...)
      - pattern: securejoin.SecureJoin(...)
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: strings.HasPrefix($PATH, ...)
              - pattern: filepath.Rel($FOLDER, $PATH)
              - pattern: filepath.IsLocal($PATH)
          - focus-metavariable: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.Create($PATH)
              - pattern: os.OpenFile($PATH, ...)
              - pattern: os.WriteFile($PATH, ...)
          - focus-metavariable: $PATH

  - id: xxe
    weakness: xxe
    pattern-either:
      - pattern: parser.XMLParseNoEnt
      - pattern: xml.XML_PARSE_NOENT
