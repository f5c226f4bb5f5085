# Places where escaping for HTML does not help, and engines that escape nothing by themselves.
rules:
  - id: request-value
    weakness: xss
    paths: {include: ["*.jsp", "*.jspx", "*.jspf", "*.aspx", "*.ascx", "*.vm", "*.tpl"]}
    patterns:
      - pattern-either:
          - pattern-regex: '(?:<%=|\bout\.print(?:ln)?\((?:"[^"\n]{0,300}"\s{0,9}\+)?)\s{0,9}request\.get(?:Parameter|Header|QueryString)\('
          - pattern-regex: '\$\{\s{0,9}(?:param|header|cookie)[.\[][\w.''"\]-]{1,99}\s{0,9}\}'
          - pattern-regex: '(?:<%=|\bResponse\.Write\()\s{0,9}Request(?:\.(?:QueryString|Form|Params))?\['
          - pattern-regex: '\$!?\{?request\.getParameter\('
          - pattern-regex: '\{\$smarty\.(?:get|post|request|cookies)\.\w{1,99}\}'
      # A tag library decides itself how it writes its attributes.
      - pattern-not-regex: '<\w{1,20}:\w{1,40}\s[^<>]{0,500}>'

  - id: event-handler
    weakness: unescaped-output
    title: "Cross-site scripting: a template writes a value into an event handler"
    recommendation: "The browser decodes the attribute before it runs it. Put the value in a `data-` attribute, and read it from there."
    patterns:
      - pattern-regex: '\s(?:on[a-z]{3,20}="|href="javascript:)[^"]{0,300}?''[^''"{<]{0,99}\K(?:\{\{|<%=)(?P<VALUE>[^{}%]{1,200})(?:\}\}|%>)'
      - &text
        metavariable-regex:
          metavariable: $VALUE
          # Only names that suggest what a user typed, and no value that is already encoded.
          regex: |-
            (?isx)
            (?!\s*+(?:["']|[_t]\(|__\(|j[ (]))
            (?!.*(?:escape|encode|json|url_for|route\(|path\(|\|\s*+(?:e\(|int|length|slug|trans)|count|(?:[._]id|\.pk)\b|(?:class|field|form|widget|model)[._]?name))
            .*(?:name|title|query|search|term|keyword|comment|message|description|text|content|input|email|bio|note|param|request\.|\bq\b)

  - id: script-value
    weakness: unescaped-output
    title: "Cross-site scripting: a template writes a value into a script"
    recommendation: "Escaping for HTML leaves code and backticks as they are. Write the value with the engine's filter for JSON."
    patterns:
      - pattern-either:
          - pattern-regex: '\b(?:var|let|const)\s{1,9}[\w$]{1,99}\s{0,9}=\s{0,9}(?:`[^`{<]{0,200})?\K(?:\{\{|<%=)(?P<VALUE>[^{}%]{1,200})(?:\}\}|%>)'
          - pattern-regex: '(?:\beval\(|\bdocument\.write\(|\.innerHTML\s{0,9}\+?=)\s{0,9}["''`]?\K(?:\{\{|<%=)(?P<VALUE>[^{}%]{1,200})(?:\}\}|%>)'
      - *text

  - id: unquoted-attribute
    weakness: unescaped-output
    title: "Cross-site scripting: a template writes a value into an attribute without quotes"
    recommendation: "Put the attribute's value in quotes. Without them, a space starts a new attribute."
    paths: {exclude: ["*.vue", "*.svelte", "*.astro", "*.hbs"]}
    patterns:
      - pattern-regex: '<[a-z]{1,20}\s(?:[^<>"'']|"[^"<]{0,200}"|''[^''<]{0,200}'')*?(?<=\s)[\w-]{1,40}=\K(?:\{\{|<%=)(?P<VALUE>[^{}%]{1,200})(?:\}\}|%>)'
      - *text

  - id: link-target
    weakness: unescaped-output
    title: "Cross-site scripting: a user's text is the whole target of a link"
    recommendation: "Allow only `http:` and `https:` addresses. Escaping leaves `javascript:` as it is."
    pattern-regex: '<(?:a|iframe)\s[^<>]{0,300}?\K\b(?:href|src)=["''](?:\{\{|<%=)\s{0,9}(?:request\.(?:args|GET|query_params)\b|params\[|req\.query\.)'

  - id: stored-link-target
    weakness: unescaped-output
    title: "Cross-site scripting: a stored address is the whole target of a link"
    # Most forms accept only a web address in such a field.
    severity: low
    recommendation: "Allow only `http:` and `https:` addresses. Escaping leaves `javascript:` as it is."
    pattern-regex: '<(?:a|iframe)\s[^<>]{0,300}?\K\b(?:href|src)=["''](?:\{\{|<%=)\s{0,9}(?:[\w.@]{1,60}\.)?(?:website|homepage)\s{0,9}(?:\}\}|%>)'
