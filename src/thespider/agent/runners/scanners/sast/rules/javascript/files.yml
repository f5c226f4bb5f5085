rules:
  - id: upload-name
    weakness: unrestricted-upload
    pattern-sources:
      - pattern: $FILE.originalname
      - pattern: $FILE.originalFilename
      - pattern: req.files
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $FILE.mv($PATH, ...)
              - patterns:
                  - pattern-inside: $MULTER.diskStorage(...)
                  - pattern: $CALLBACK(null, $PATH)
          # A filter, or a list of types, somewhere in the file
          - pattern-not-regex: (?si)\A.*?(?:fileFilter|allowed|mimetype).*
          - focus-metavariable: $PATH

  - id: path
    weakness: path-traversal
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $FUNCTION($PATH, ...)
                      - pattern: $MODULE.$FUNCTION($PATH, ...)
                  - metavariable-regex:
                      metavariable: $FUNCTION
                      regex: ((read|write|append|copy|output)File|create(Read|Write)Stream|readdir|unlink|rmdir|sendFile|sendfile)(Sync)?$
              - patterns:
                  - pattern-either:
                      - pattern: fs.$FUNCTION($PATH, ...)
                      - pattern: fs.promises.$FUNCTION($PATH, ...)
                      - pattern: fs.$FUNCTION($SOURCE, $PATH, ...)
                  - metavariable-regex: {metavariable: $FUNCTION, regex: '(rm|remove|open|rename|move|copy|cp)(Sync)?$'}
              - pattern: res.download($PATH, ...)
              - pattern: Bun.file($PATH)
              - pattern: $FILE.mv($PATH, ...)
          # With a root, Express refuses a path that leaves it. Fastify always has one.
          - pattern-not: "$RESPONSE.sendFile($PATH, {root: $ROOT}, ...)"
          - pattern-not: reply.sendFile(...)
          - focus-metavariable: $PATH
    pattern-sanitizers:
      - patterns:
          - pattern: $CLEAN(...)
          - metavariable-regex: {metavariable: $CLEAN, regex: '(?i)[\w.]*(basename|extname|saniti[sz]e\w*|safe\w*|filenamify)$'}
      - patterns:
          - pattern-either:
              - pattern: $PATH.startsWith(...)
              - pattern: $PATH.includes("..")
              - pattern: path.relative($ROOT, $PATH)
          - focus-metavariable: $PATH
        by-side-effect: true

  - id: archive-path
    weakness: path-traversal
    title: "Path traversal: an archive's entry chooses where it is written"
    pattern-sources:
      - pattern: entry.path
      - pattern: entry.fileName
      - pattern: $ENTRY.entryName
    pattern-sinks:
      - patterns:
          - pattern: $MODULE.$FUNCTION($PATH, ...)
          - metavariable-regex: {metavariable: $FUNCTION, regex: '(createWriteStream|writeFile|writeFileSync)$'}
          - pattern-inside: {pattern-regex: '(?si)\A(?=.*?(?:zip|yauzl|\btar\b))(?!.*?startsWith).*'}
          - focus-metavariable: $PATH
    pattern-sanitizers:
      - pattern: path.basename(...)

  - id: directory-listing
    weakness: data-exposure
    title: A folder's files are listed to anyone
    cwe: 548
    recommendation: Serve only the files that are meant to be public, without an index.
    pattern: serveIndex(...)

  - id: source-served
    weakness: data-exposure
    title: The application's own folder is served as static files
    cwe: 552
    recommendation: Serve a folder that holds only public files.
    pattern-either:
      - pattern: express.static(__dirname)
      - pattern: express.static(".")
      - pattern: express.static("./")
      - pattern: express.static(process.cwd())
      - pattern: 'express.static($FOLDER, {dotfiles: "allow"})'

  - id: xml-entities
    weakness: xxe
    pattern-either:
      - pattern-regex: \b(?:noent|replaceEntities|dtdload):\s?true
      - pattern: $OPTIONS.XML_PARSE_NOENT
