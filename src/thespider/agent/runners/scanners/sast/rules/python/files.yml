rules:
  - id: upload
    weakness: unrestricted-upload
    title: An upload of any type is stored
    severity: medium
    patterns:
      - pattern-either:
          - pattern: $UPLOAD.save($PATH, ...)
          - pattern: shutil.copyfileobj($UPLOAD.file, $PATH)
          - patterns:
              - pattern: open($PATH, $MODE, ...)
              - metavariable-regex: {metavariable: $MODE, regex: '.wb'}
      - metavariable-regex: {metavariable: $PATH, regex: '(?!\w+\s*=)'}
      - pattern-inside:
          patterns:
            - pattern: "def $HANDLER(...): ..."
            - pattern-not-regex: >-
                (?ix)allowed|permitted|valid\w*\(|endswith|content_type|mimetype|imghdr|magic\.|Image\.open
                |(ext|extension|suffix)\b.{0,20}\s(in|==|!=)\s
      - pattern-either:
          - pattern-inside: |
              $FILE = <... request.files ...>
              ...
          - pattern-inside: |
              $FILE = <... request.FILES ...>
              ...
          - pattern-inside: |
              $FILE = <... self.request.files ...>
              ...
          - pattern-inside: |
              for $FILE in <... request.files ...>:
                ...
          - pattern-inside: "def $HANDLER(..., $FILE: UploadFile, ...): ..."
          - pattern-inside: "def $HANDLER(..., $FILE: UploadFile = $DEFAULT, ...): ..."

  - id: path
    weakness: path-traversal
    untraced: medium
    pattern-sanitizers:
      - patterns:
          - pattern: $CLEAN(...)
          - metavariable-regex:
              metavariable: $CLEAN
              regex: '(?i)(\w+\.)*(basename|\w*(secure|safe|sanitize|valid|clean)\w*|guess_extension|NamedTemporaryFile|mk[sd]temp)$'
      - pattern: pathlib.Path(...).name
      - pattern: $PATH.suffix
      - pattern: os.path.splitext(...)[1]
      - pattern: $TEXT.rsplit(".", ...)[$LAST]
      - pattern: $TEXT.split("/")[-1]
      - pattern: $CURSOR.execute(...)
      # Django keeps only the last part of an upload's name.
      - pattern: request.FILES
      - patterns:
          - pattern-either:
              - pattern: $PATH.is_relative_to(...)
              - pattern: $PATH.relative_to(...)
              - pattern: os.path.commonpath([..., $PATH, ...])
              - pattern: '".." in $PATH'
              - patterns:
                  - pattern-either:
                      - pattern: $PATH in $KNOWN
                      - pattern: $PATH not in $KNOWN
                  - metavariable-regex: {metavariable: $KNOWN, regex: '(?i)(?!.*(block|black|deny|bann|forbid))(\w+s$|os\.listdir)'}
              - patterns:
                  - pattern-either:
                      - pattern: $PATH.startswith($FOLDER)
                      - pattern: str($PATH).startswith($FOLDER)
                  - metavariable-regex: {metavariable: $FOLDER, regex: '(?i)\w.*(dir|root|folder|base|path)|base|root|dir'}
          - focus-metavariable: $PATH
        by-side-effect: true
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: open($PATH, ...)
              - pattern: io.open($PATH, ...)
              - pattern: codecs.open($PATH, ...)
              - pattern: aiofiles.open($PATH, ...)
              - pattern: file($PATH, ...)
              - pattern: os.open($PATH, ...)
              - pattern: gzip.open($PATH, ...)
              - pattern: lzma.open($PATH, ...)
              - pattern: bz2.open($PATH, ...)
              - pattern: bz2.BZ2File($PATH, ...)
              - patterns:
                  - pattern-either:
                      - pattern: tarfile.open($PATH, ...)
                      - pattern: tarfile.TarFile($PATH, ...)
                      - pattern: tarfile.TarFile.open($PATH, ...)
                  - metavariable-regex: {metavariable: $PATH, regex: '(?!\w+\s*=)'}
              - pattern: os.remove($PATH)
              - pattern: os.unlink($PATH)
              - pattern: os.listdir($PATH)
              - pattern: os.rename(..., $PATH, ...)
              - pattern: shutil.rmtree($PATH, ...)
              - pattern: shutil.move(..., $PATH, ...)
              - pattern: shutil.copy(..., $PATH, ...)
              - pattern: shutil.copyfile(..., $PATH, ...)
              - pattern: send_from_directory($PATH, ...)
              - pattern: static_file($NAME, root=$PATH, ...)
              - patterns:
                  - pattern: $PATH.$USE(...)
                  - metavariable-regex: {metavariable: $USE, regex: '((read|write)_(text|bytes)|unlink|iterdir)$'}
              - patterns:
                  - pattern-either:
                      - pattern: $SEND($PATH, ...)
                      - pattern: $SEND(..., path=$PATH, ...)
                  - metavariable-regex: {metavariable: $SEND, regex: '(\w+\.)?(send_file|FileResponse)$'}
                  - metavariable-regex: {metavariable: $PATH, regex: '(?i)(?!\w+\s*=|.*(open\(|IO\(|buf|stream|output))'}
              - patterns:
                  - pattern: $UPLOAD.save($PATH)
                  - metavariable-regex: {metavariable: $PATH, regex: '(?is)(?!\w+\s*=).*(path|name|dest|dir|folder)'}
          - pattern-regex: '(?s)\A(?=.*?(?:\b(?:open|file|BZ2File|TarFile)\(|\.(?:unlink|listdir|iterdir|(?:read|write)_(?:text|bytes))\(|os\.re|shutil\.|send_f|static_file|FileResponse|\.save\((?!\)|\w+=))).*'
          - focus-metavariable: $PATH

  - id: xml-entities
    weakness: xxe
    pattern-either:
      - pattern: $PARSER(..., resolve_entities=True, ...)
      - patterns:
          - pattern-either:
              - pattern: lxml.etree.XMLParser(..., load_dtd=True, ...)
              - pattern: lxml.etree.XMLParser(..., no_network=False, ...)
          - pattern-not: $PARSER(..., resolve_entities=False, ...)
      - patterns:
          - pattern: $PARSER.setFeature($FEATURE, True)
          - metavariable-regex: {metavariable: $FEATURE, regex: '.*(feature_external_[gp]es|external-(general|parameter))'}

  - id: xml
    weakness: xxe
    title: "XML entities: request data is parsed with them"
    severity: medium
    untraced: medium
    recommendation: Parse it with `defusedxml`, or give lxml a parser with `resolve_entities=False`.
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: lxml.etree.fromstring($XML)
              - pattern: lxml.etree.XML($XML)
              - pattern: lxml.etree.parse($XML)
              - pattern: xml.etree.ElementTree.fromstring($XML)
              - pattern: xml.etree.ElementTree.parse($XML)
              - pattern: xml.dom.minidom.parseString($XML)
              - pattern: xml.dom.minidom.parse($XML)
              - patterns:
                  - pattern-either:
                      - pattern: lxml.etree.$PARSE($XML, $PARSER)
                      - pattern: lxml.etree.$PARSE($XML, parser=$PARSER)
                  - metavariable-regex: {metavariable: $PARSE, regex: '(fromstring|XML|parse)$'}
                  - pattern-inside: |
                      $PARSER = lxml.etree.XMLParser(...)
                      ...
                  - pattern-regex: '(?s)\A(?!.*?(?:resolve_entities|load_dtd|no_network)).*'
              - pattern: xml.dom.pulldom.parseString($XML)
              - pattern: xml.sax.parseString($XML, ...)
          - focus-metavariable: $XML
