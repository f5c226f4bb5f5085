rules:
  - id: path
    weakness: path-traversal
    pattern-sinks:
      # Reported where text becomes a path, so that a path is one finding however often it is used
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern: new $OPENER($PATH, ...)
                  - metavariable-regex:
                      metavariable: $OPENER
                      regex: '(java\.io\.)?(File(InputStream|OutputStream|Reader|Writer|SystemResource)?|RandomAccessFile|ClassPathResource|PathResource)$'
              - pattern: new java.io.File($PARENT, $PATH)
              - pattern: java.nio.file.Paths.get(..., $PATH, ...)
              - pattern: java.nio.file.Path.of(..., $PATH, ...)
              - pattern: (java.nio.file.Path $FOLDER).resolve($PATH)
              - pattern: Paths.get(...).resolve($PATH)
              - pattern: Path.of(...).resolve($PATH)
              - pattern: $FILE.toPath().resolve($PATH)
              - patterns:
                  - pattern-inside: |
                      var $FOLDER = $START;
                      ...
                  - pattern: $FOLDER.resolve($PATH)
                  - metavariable-regex: {metavariable: $START, regex: 'Paths?\.(get|of)\('}
              - pattern: ResourceUtils.getFile($PATH)
              - pattern: $REQUEST.getRequestDispatcher($PATH)
              - pattern: $LOADER.getResourceAsStream($PATH)
              - pattern: (ResourceLoader $LOADER).getResource($PATH)
          - pattern-not-inside: new File(...).getName()
          - pattern-not-inside: $PATHS.$OF(...).getFileName()
          - pattern-not-inside: &checks-containment
              patterns:
                - pattern: $RETURNS $METHOD(...) { $...BODY }
                - metavariable-regex:
                    metavariable: $...BODY
                    regex: '(?s)(?=.*\.(normalize|toRealPath|getCanonical(Path|File))\()(?=.*\.startsWith\()|.*\.contains\("\.\."\)'
          - pattern-inside: {pattern-regex: '(?s)\A.*?(new (java\.io\.)?(File\w*|RandomAccessFile|\w*PathResource)\(|Paths?\s*\.(get|of)\(|\.resolve\(|getResource|ResourceUtils|getRequestDispatcher).*'}
          - focus-metavariable: $PATH
    pattern-sanitizers:
      - patterns:
          - pattern-either:
              - pattern: (java.io.File $FILE)
              - pattern: (java.nio.file.Path $FILE)
          - metavariable-regex: {metavariable: $FILE, regex: '\w+$'}
        exact: true
      - patterns:
          - pattern: $UTILITY.$NAME_OF(...)
          - metavariable-regex: {metavariable: $UTILITY, regex: '[\w.]*(Utils?|Files)$'}
          - metavariable-regex: {metavariable: $NAME_OF, regex: '(getName|getBaseName|getFilename|get(File|Filename)?Extension)$'}
      - pattern: new File(...).getName()
      - pattern: $PATHS.$OF(...).getFileName()

  - id: archive-entry
    weakness: path-traversal
    title: "Path traversal: an archive's entry chooses where it is written"
    pattern-sources:
      - patterns:
          - pattern: ($TYPE $ENTRY).getName()
          - metavariable-regex: {metavariable: $TYPE, regex: '[\w.]*(Zip|Jar|Archive)Entry$'}
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: new java.io.File(...)
              - pattern: new java.io.FileOutputStream((String $PATH), ...)
              - pattern: Paths.get(...)
              - pattern: Path.of(...)
              - pattern: $FOLDER.resolve(...)
          - pattern-not-inside: *checks-containment

  - id: ssrf
    weakness: ssrf
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $URL.openConnection(...)
              - pattern: (java.net.URL $URL).openStream()
              - pattern: $URL.toURL().openStream()
              - pattern: HttpRequest.newBuilder($URL)
              - pattern: Jsoup.connect($URL)
              - pattern: new Request.Builder(). ... .url($URL)
              - pattern: new java.net.Socket($URL, $PORT)
              - pattern: WebClient.create($URL)
              - pattern: RestClient.create($URL)
              - pattern: ClientBuilder.newClient().target($URL)
              - pattern: (RestTemplate $CLIENT).exchange($URL, $METHOD, $ENTITY, ...)
              - pattern: ImageIO.read((URL $URL))
              - pattern: IOUtils.toString((URL $URL), ...)
              - pattern: FileUtils.copyURLToFile($URL, ...)
              - patterns:
                  - pattern: $CLIENT.uri($URL, ...)
                  - metavariable-regex: {metavariable: $CLIENT, regex: '(?s)HttpRequest\s*\.newBuilder\(|.*\.(get|post|put|patch|delete|head)\(\)$'}
              - patterns:
                  - pattern: $CLIENT.$SEND($URL, ...)
                  - metavariable-regex: {metavariable: $SEND, regex: '(get|post|patch)For(Object|Entity|Location)$'}
              - patterns:
                  - pattern: new $REQUEST($URL)
                  - metavariable-regex: {metavariable: $REQUEST, regex: '(Http(Get|Post|Put|Patch|Delete|Head)|GetMethod|PostMethod)$'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?(\.(openConnection|openStream|uri|url|target|exchange|\w+For(Object|Entity|Location))\(|HttpRequest\b|Jsoup|Socket\(|(Web|Rest)Client|\bURL\b|new (Http(Get|P|Delete|Head)|GetMethod|PostMethod)).*'}
          - focus-metavariable: $URL
    pattern-sanitizers:
      # What follows a fixed host and the start of a path or query cannot change the host
      - &after-the-host
        patterns:
          - pattern: $START + $REST
          - metavariable-regex: {metavariable: $START, regex: '(?s)[A-Z][A-Z0-9_]+$|.{0,400}?((?<![:/"])/(?!/)|"/\w|\+\s*"/"|\?[\w"])'}
          - focus-metavariable: $REST
      - &formatted-after-the-host
        patterns:
          - pattern-either:
              - pattern: String.format($FORMAT, ..., $REST, ...)
              - pattern: $FORMAT.formatted(..., $REST, ...)
          - metavariable-regex: {metavariable: $FORMAT, regex: '"?(\w+://[^/%]+/|/\w)', constant-propagation: true}
          - focus-metavariable: $REST
      - &url-parts
        patterns:
          - pattern: $BUILDER.$PART(..., $REST)
          - metavariable-regex: {metavariable: $PART, regex: '(queryParams?|path|pathSegment|buildAndExpand|add(Query)?Parameter|setParameter|addPathSegment)$'}
          - focus-metavariable: $REST
      - pattern: URLEncoder.encode(...)
      # An administrator who sets up an integration is meant to choose its address
      - patterns:
          - pattern: ($SETTINGS_TYPE $SETTINGS)
          - metavariable-regex: {metavariable: $SETTINGS_TYPE, regex: '\w*(Settings|Config(uration)?|Options)(Dto|DTO|Form)?$'}
          - pattern-either:
              - pattern-inside: "@$GUARD($RIGHT) class $CLASS { ... }"
              - pattern-inside: "@$GUARD($RIGHT) $RETURNS $ACTION(...) { ... }"
          - metavariable-regex: {metavariable: $GUARD, regex: '(PreAuthorize|Secured|RolesAllowed)$'}
          - metavariable-regex: {metavariable: $RIGHT, regex: '(?i).*admin'}

  - id: redirect
    weakness: open-redirect
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $RESPONSE.sendRedirect($URL)
              - pattern: $STRATEGY.sendRedirect($REQUEST, $RESPONSE, $URL)
              - pattern: $RESPONSE.setHeader("Location", $URL)
              - pattern: $RESPONSE.addHeader("Location", $URL)
              - pattern: new RedirectView($URL, ...)
              - pattern: '"redirect:" + $URL'
              - pattern: $HEADERS.setLocation((URI $URL))
              - pattern: $HEADERS.setLocation(URI.create($URL))
              - pattern: ResponseEntity.status(...).location($URL)
              - pattern: $RESPONSE.seeOther($URL)
              - pattern: $RESPONSE.temporaryRedirect($URL)
          - pattern-inside: {pattern-regex: '(?s)\A.*?([rR]edirect|"Location"|\.(setLocation|location|seeOther)\().*'}
          - focus-metavariable: $URL
    pattern-sanitizers:
      - *after-the-host
      - *formatted-after-the-host
      - *url-parts
      - pattern: URLEncoder.encode(...)

  - id: xml-entities
    weakness: xxe
    severity: medium
    patterns:
      - pattern-either:
          - pattern: javax.xml.parsers.DocumentBuilderFactory.newInstance()
          - pattern: javax.xml.parsers.SAXParserFactory.newInstance()
          - pattern: javax.xml.stream.XMLInputFactory.newInstance()
          - pattern: javax.xml.stream.XMLInputFactory.newFactory()
          - pattern: XMLReaderFactory.createXMLReader()
          - pattern: new SAXReader()
          - pattern: new SAXBuilder()
      - pattern-not-inside: &hardens-a-parser
          pattern-regex: '(?is)\A.*?(disallow.doctype|external.general.entities|ACCESS_EXTERNAL_DTD|SUPPORT_?DTD|SUPPORTING_?EXTERNAL_?ENTITIES|SECURE_PROCESSING|setEntityResolver|setExpandEntities\(false).*'
      # The application's own resources, in a file with no sign of other input
      - pattern-not-inside:
          pattern-regex: '(?s)\A(?!.*(StringReader|ByteArrayInputStream|File|getInputStream|openStream)).*?getResourceAsStream.*'
      # A parser that only makes new documents reads nothing
      - pattern-inside:
          pattern-regex: '(?s)\A.*?\.(parse|read|build|createXML\w+Reader)\(.*'

  - id: xml-from-request
    weakness: xxe
    title: "XML from a request is parsed with external entities on"
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (javax.xml.parsers.DocumentBuilder $PARSER).parse($XML, ...)
              - pattern: $FACTORY.newDocumentBuilder().parse($XML, ...)
              - pattern: (javax.xml.parsers.SAXParser $PARSER).parse($XML, ...)
              - pattern: $FACTORY.newSAXParser().parse($XML, ...)
              - pattern: (XMLReader $PARSER).parse($XML)
              - pattern: $FACTORY.createXMLStreamReader($XML, ...)
              - pattern: $FACTORY.createXMLEventReader($XML, ...)
              - pattern: (SAXReader $PARSER).read($XML)
              - pattern: (SAXBuilder $PARSER).build($XML)
          - pattern-not-inside: *hardens-a-parser
          # A parser from elsewhere may have been hardened there
          - pattern-inside:
              pattern-regex: '(?s)\A.*?(Factory\s*\.(newInstance|newFactory|createXMLReader)|new SAX(Reader|Builder))\(.*'
          - focus-metavariable: $XML
