rules:
  - id: upload
    weakness: unrestricted-upload
    pattern-sources:
      - patterns:
          - pattern-either:
              - pattern: $_FILES[$NAME]["name"]
              - pattern: $UPLOAD->getClientOriginalName()
              - pattern: $UPLOAD->getClientFilename()
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: move_uploaded_file($FROM, $PATH)
              # A temporary folder is not served.
              - patterns:
                  - pattern: $FILE->move($FOLDER, $PATH)
                  - metavariable-regex:
                      metavariable: $FOLDER
                      regex: (?is)(?!.*(?<![a-z])te?mp(?!lat))
              - pattern: $FILE->moveTo($PATH)
              - pattern: $FILE->storeAs("=~/^public/", $PATH, ...)
              - pattern: $FILE->storeAs($FOLDER, $PATH, "public")
          # The code before it looks at the name's suffix.
          - pattern-not-inside: |
              if (<... in_array(...) ...>) { ... }
              ...
          - pattern-not-inside: |
              $REQUEST->validate(...);
              ...
          - pattern-not-inside: |
              $SUFFIX = <... pathinfo(..., PATHINFO_EXTENSION) ...>;
              ...
          - focus-metavariable: $PATH

  - id: path
    weakness: path-traversal
    pattern-sanitizers:
      - exact: true
        pattern-either:
          - pattern: basename(...)
          - pattern: pathinfo($PATH, $PART)
          # PHP removes the folders from an upload's name.
          - pattern: $_FILES[$NAME]["name"]
          - pattern: $UPLOAD->getClientOriginalName()
      - by-side-effect: true
        patterns:
          - pattern-either:
              - pattern: str_starts_with($PATH, ...)
              - pattern: str_contains($PATH, "..")
              - pattern: strpos($PATH, "..")
              - pattern: strpos($PATH, $FOLDER) !== 0
              - pattern: strpos($PATH, $FOLDER) === 0
              - pattern: validate_file($PATH, ...)
          - focus-metavariable: $PATH
      # A URL with a constant host is no path.
      - pattern-regex: (["'])https?://[\w.:-]+/[^;\n]{0,400}
    pattern-sinks:
      # Laravel keeps a path on its disk, but not in its folder.
      - patterns:
          - pattern-either:
              - pattern: Storage::download($PATH, ...)
              - pattern: Storage::get($PATH)
              - pattern: Storage::delete($PATH)
          - focus-metavariable: $PATH
      - patterns:
          - pattern-either:
              - pattern: file_get_contents($PATH, ...)
              - pattern: file_put_contents($PATH, ...)
              - pattern: fopen($PATH, ...)
              - pattern: readfile($PATH, ...)
              - pattern: file($PATH, ...)
              - pattern: unlink($PATH, ...)
              - pattern: rmdir($PATH, ...)
              - pattern: scandir($PATH, ...)
              - pattern: opendir($PATH, ...)
              - pattern: copy(..., $PATH, ...)
              - pattern: rename(..., $PATH, ...)
              - pattern: move_uploaded_file($FROM, $PATH)
              - pattern: highlight_file($PATH, ...)
              - pattern: show_source($PATH, ...)
              - pattern: simplexml_load_file($PATH, ...)
              - pattern: response()->download($PATH, ...)
              - pattern: response()->file($PATH, ...)
              - pattern: Response::download($PATH, ...)
              - pattern: File::get($PATH, ...)
              - pattern: File::put($PATH, ...)
              - pattern: File::delete($PATH)
              - pattern: new BinaryFileResponse($PATH, ...)
              - pattern: $this->file($PATH, ...)
              - pattern: wp_delete_file($PATH)
          - pattern-not: file_get_contents("php://input")
          - focus-metavariable: $PATH

  - id: xxe
    weakness: xxe
    pattern-either:
      - pattern: simplexml_load_string(..., <... LIBXML_NOENT ...>, ...)
      - pattern: simplexml_load_file(..., <... LIBXML_NOENT ...>, ...)
      - pattern: new SimpleXMLElement(..., <... LIBXML_NOENT ...>, ...)
      - pattern: $DOCUMENT->loadXML(..., <... LIBXML_NOENT ...>)
      - pattern: $DOCUMENT->load(..., <... LIBXML_NOENT ...>)
      - pattern: $DOCUMENT->substituteEntities = true
      - pattern: $READER->setParserProperty(XMLReader::SUBST_ENTITIES, true)
