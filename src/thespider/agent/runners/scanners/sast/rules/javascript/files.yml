rules:
  - id: upload-name
    weakness: unrestricted-upload
    patterns:
      - pattern-inside: $MULTER.diskStorage(...)
      - pattern: $CALLBACK(null, $NAME)
      - metavariable-regex: {metavariable: $NAME, regex: '(?s).*\.originalname'}
      # A filter, or a list of types, somewhere in the file
      - pattern-not-regex: (?si)\A.*?(?:fileFilter|allowed|mimetype).*

  - id: file-write
    weakness: path-traversal
    title: Request data chooses which file is written
    cwe: 73
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: $FUNCTION($PATH, ...)
                      - pattern: $MODULE.$FUNCTION($PATH, ...)
                  - metavariable-regex: {metavariable: $FUNCTION, regex: '((write|append|output)File|createWriteStream)(Sync)?$'}
              - patterns:
                  - pattern: $MODULE.$FUNCTION($SOURCE, $PATH, ...)
                  - metavariable-regex: {metavariable: $FUNCTION, regex: '(rename|copyFile)(Sync)?$'}
                  - metavariable-regex: {metavariable: $MODULE, regex: '(?i).*(fs|promises|file)'}
              - pattern: $FILE.mv($PATH, ...)
          - pattern-regex: (?s)\A.*?(?:(?:write|append|output|copy)File|createWriteStream|\.rename(?:Sync)?\(|\.mv\().*
          - focus-metavariable: $PATH
    pattern-sanitizers: &confined
      - patterns:
          - pattern: $CLEAN(...)
          - metavariable-regex: {metavariable: $CLEAN, regex: '(?i)[\w.]*(basename|extname|saniti[sz]e\w*|safe\w*|filenamify)$'}
      - patterns:
          - pattern-either:
              - pattern: $PATH.startsWith(...)
              - pattern: $PATH.includes("..")
              - pattern: path.relative($ROOT, $PATH)
              - patterns:
                  - pattern: $CHECK(..., $PATH, ...)
                  - metavariable-regex: {metavariable: $CHECK, regex: '(?i)(\w+\.)?is\w*(inside|within|subpath)\w*$'}
          - focus-metavariable: $PATH
        by-side-effect: true
      # An id that was checked, or is a record's key, names no other folder.
      - patterns:
          - pattern-either:
              - pattern: $QUERY.where($COLUMN, $ID)
              - patterns:
                  - pattern: $CHECK($ID, ...)
                  - metavariable-regex: {metavariable: $CHECK, regex: '(?i)(\w+\.)?(is|validate|assert)\w*(uuid|id|slug|alphanumeric|path|file_?name)$'}
          - focus-metavariable: $ID
        by-side-effect: true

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
                      regex: ((read|copy)File|createReadStream|readdir|unlink|rmdir|sendFile|sendfile)(Sync)?$
              - patterns:
                  - pattern-either:
                      - pattern: fs.$FUNCTION($PATH, ...)
                      - pattern: fs.promises.$FUNCTION($PATH, ...)
                  - metavariable-regex: {metavariable: $FUNCTION, regex: '(rm|remove|open|readJson)(Sync)?$'}
              - pattern: res.download($PATH, ...)
              - pattern: Bun.file($PATH)
              - pattern: 'h.file($PATH, {confine: false})'
              - pattern: 'send(ctx, $PATH, {root: "/"})'
              - pattern: res.render($PATH, ...)
          - pattern-regex: (?s)\A.*?(?:\bfs\b|readFile|\.send[fF]ile\(|\bres\.download\(|\bres\.render\((?!["'][^"'\n]*+["'][,)])|\b(?:Bun|h)\.file\(|\bsend\(ctx).*
          # With a root, Express refuses a path that leaves it. Fastify always has one.
          - pattern-not: "$RESPONSE.sendFile($PATH, {root: $ROOT}, ...)"
          - pattern-not: reply.sendFile(...)
          - focus-metavariable: $PATH
    pattern-sanitizers: *confined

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
          - pattern-regex: (?si)\A(?!.*?startsWith).*?(?:zip|yauzl|\btar\b).*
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
      - pattern: "({noent: true})"
      - pattern: "({replaceEntities: true})"
      - pattern: $OPTIONS.XML_PARSE_NOENT
