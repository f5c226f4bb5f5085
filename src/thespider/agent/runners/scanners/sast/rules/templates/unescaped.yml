# Each engine's way to write a value as it is. Every repeat is bounded or stops at the next opening mark,
# so the time is linear.
rules:
  - id: jinja-safe
    weakness: unescaped-output
    paths: {exclude: ["*.vue", "*.svelte", "*subject.*", "*[-_.]text.*", "*.txt.*"]}
    patterns:
      # Without a tag or a layout, the template is of a plain-text message.
      - &has-tags
        pattern-regex: '(?s)\A.*?(?:<[a-zA-Z!/]|\{%-?\s{0,9}(?:extends|block|macro|include)\b).*'
      - pattern-either:
          # Jinja, Django, Nunjucks, Swig and Twig
          - pattern-regex: '\{\{[-~]?(?P<VALUE>[^{}]{1,300}?)\|\s{0,9}(?:safe|safeseq|raw)\b(?![^{}]{0,99}\b(?:escapejs|force_escape|forceescape|striptags|json_script|tojson|bleach))'
          # Tornado
          - pattern-regex: '\{%\s{0,9}raw\s(?P<VALUE>[^{}%]{1,300})%\}'
      - pattern-not-regex: '\{#(?:[^{#]|\{(?!#)|#(?!\}))*+#\}'
      - &untrusted
        metavariable-regex:
          metavariable: $VALUE
          regex: |-
            (?isx)
            (?!\s*+$)
            # a constant, or a choice between two
            (?!\s*+(?:"[^"\#]*+"|'[^']*+'|\d++)\s*+(?:$|\||if\b|unless\b))
            (?![^?]*+\?\s*+(?:"[^"]*+"|'[^']*+')\s*+:\s*+(?:"[^"]*+"|'[^']*+')\s*+$)
            # a helper that is given only a constant, or what the site's owner has set
            (?!\s*+(?!.*\b(?:get|old|request|input)\()[\w.]++[ (]\s*+(?:"[^"\#]*+"|'[^']*+')\s*+\)?\s*+$)
            (?!\s*+(?:@root\.)?(?:config|settings)\b)
            # a translation
            (?!\s*+(?:[@\w.]*\.)?[$@]?(?:_{1,2}|t|tc|tr|n?gettext|trans|translate|lang|i18n|l|localizer)\s*+[(\["':])
            (?!.*\|\s*+(?:t|trans|translate|i18n)\b)
            (?!\s*+\#\{)
            # a layout's body, a part of a page, or a form's widget
            (?!\s*+[$@]?(?:body|yield|slot|outlet|children|head|styles?|scripts?|css|js|attrs|attributes)\s*+$)
            (?!\s*+(?:await\s++)?[$@>]?(?:include|partial|render|yield|content_?for|define_?content|block|super|caller|parent|component)(?:\b|_))
            (?!\s*+[$@]?(?:\w+\.)?(?:\w*_)?(?:form|formset|field|widget)\b(?!\.(?:\w+\.)?(?:data|value)\b))
            (?!.*(?:help_?text|csrf|captcha|icon|svg|paginat|\blinks\(|_tag\b|link_to|url_for|asset))
            # a cleaned value
            (?!.*(?:saniti[sz]|purif|bleach|clean|(?<!un)escape|(?<!json_)encode|strip_?tags|\bxss\(|htmlspecialchars|htmlentities|\bnh3))
            (?!.*(?:\|\s*+(?:e|int|float|length|tojson|date)\b|\b[eh]\(|\besc\())
      - &not-markup
        metavariable-regex:
          metavariable: $VALUE
          # A name that says the value was made as HTML, or is code that the site's owner adds
          regex: |-
            (?isx)
            (?!(?!.*\b(?:request|req|params)\b).*(?:
              html|markup|mark(?:ed)?down|render|linkif|formatted|highlight|template|graph\b|chart|\bqr|\bsafe
              |analytics|inject_?code|custom_?(?:css|js|head)|\.(?:head|css)\s*+$|\bmeta\s*+$|stringify\(\w*(?:config|settings|langs?|locales?)\)))

  - id: autoescape-off
    weakness: unescaped-output
    title: "Cross-site scripting: a template turns escaping off"
    # Mail is often plain text, where escaping would show.
    paths: {exclude: ["*mail*", "*.txt.*", "*.text.*"]}
    pattern-either:
      - pattern-regex: '\{%-?\s{0,9}autoescape\s{1,9}(?:off|[Ff]alse|None)\s{0,9}-?%\}(?=(?:[^{]|\{(?!\{|%-?\s{0,9}(?:end)?autoescape))*+\{\{)'
      - pattern-regex: '<#(?:noescape|noautoesc)>'

  - id: triple-braces
    weakness: unescaped-output
    paths: {include: ["*.hbs", "*.handlebars", "*.mustache", "*.html"]}
    patterns:
      - pattern-either:
          - pattern-regex: '(?<!\{)\{\{~?\{(?P<VALUE>[^{}]{1,300})\}~?\}\}'
          - pattern-regex: '\{\{&(?P<VALUE>[^{}]{1,300})\}\}'
      - *untrusted
      - *not-markup

  - id: ejs-raw
    weakness: unescaped-output
    # In the browser's Underscore templates, the same tag escapes.
    paths: {include: ["*.ejs", "**/views/**/*.html"]}
    patterns:
      - pattern-regex: '<%-(?P<VALUE>[^%]{1,300}?)-?%>'
      - *untrusted
      - *not-markup

  - id: pug-raw
    weakness: unescaped-output
    paths: {include: ["*.pug", "*.jade"]}
    patterns:
      - pattern-either:
          - pattern-regex: '!\{(?P<VALUE>[^{}\n]{1,300})\}'
          - pattern-regex: '(?m)^[ \t]*+(?!(?:if|else|unless|while|when|case|each)\b)(?:[\w.#-]++(?:\([^()\n]{0,300}\))?(?:: )?){0,3}!=(?!=)(?P<VALUE>[^\n]{1,300})'
      - *untrusted
      - *not-markup

  - id: ruby-raw
    weakness: unescaped-output
    paths: {include: ["*.erb", "*.haml", "*.slim"], exclude: ["*.pdf.*", "*.csv.*", "*.text.*", "*.txt.*"]}
    patterns:
      - pattern-either:
          - pattern-regex: '<%=\s{0,9}raw[ (](?P<VALUE>[^%\n]{1,300}?)\)?\s{0,9}-?%>'
          - pattern-regex: '<%==(?P<VALUE>[^%\n]{1,300}?)-?%>'
          - pattern-regex: '<%=(?P<VALUE>[^%\n]{1,300}?)\.html_safe\s{0,9}-?%>'
          - pattern-regex: '(?m)^[ \t]*+[\w%.#-]*+ ?(?:!=|==|= raw[ (])(?P<VALUE>[^\n]{1,300})'
          - pattern-regex: '(?m)^[ \t]*+[\w%.#-]*+ ?=(?P<VALUE>[^\n]{1,300}?)\.html_safe$'
      - *untrusted
      - *not-markup
      # A constant that is repeated
      - pattern-not-regex: '<%=\s{0,9}\((?:"[^"#\n]{0,99}"|''[^''\n]{0,99}'')\s?\*[^%+\n]{1,99}%>'
      # Rails escapes JSON for scripts.
      - pattern-not-regex: '\.to_json\b'

  - id: java-raw
    weakness: unescaped-output
    patterns:
      - pattern-either:
          # Thymeleaf
          - pattern-regex: '\bth[:-]utext="(?P<VALUE>[^"]{1,300})"'
          - pattern-regex: '\[\((?P<VALUE>[$*]\{[^{}]{1,300}\})\)\]'
          # FreeMarker
          - pattern-regex: '\$\{(?P<VALUE>[^{}]{1,300}?)\?no_?[eE]sc\}'
          # JSTL, Faces and Struts
          - pattern-regex: '<(?:c:out|h:outputText|s:property)\b(?=[^<>]{0,300}\bescape(?:Xml|Html)?="false")[^<>]{0,300}?\bvalue="#?(?P<VALUE>[^"]{1,300})"'
      - *untrusted
      - *not-markup

  - id: razor-raw
    weakness: unescaped-output
    paths: {include: ["*.cshtml", "*.razor"]}
    patterns:
      - pattern-either:
          - pattern-regex: '\b(?:Html\.Raw|new (?:Html|Markup)String)\((?P<VALUE>[^\n)]{1,300})'
          - pattern-regex: '\(MarkupString\)(?P<VALUE>[^\n)]{1,300})'
      - *untrusted
      - *not-markup
      - pattern-not-regex: '\bJson(?:Serializer)?\.Serialize\('

  - id: blade-raw
    weakness: unescaped-output
    paths: {include: ["*.blade.php"]}
    patterns:
      - pattern-regex: '\{!!(?P<VALUE>(?:[^!]|!(?!!))++)!!\}'
      - *untrusted
      - *not-markup
      - pattern-not-regex: '\b(?:Form::|Js::from|json_encode\(|method_field\(|route\()'

  - id: filter-off
    weakness: unescaped-output
    paths: {include: ["*.mako", "*.tpl", "*.html", "*.dust"]}
    patterns:
      - pattern-either:
          # Mako
          - pattern-regex: '\$\{(?P<VALUE>[^{}]{1,300}?)\|\s{0,9}n\s{0,9}\}'
          # Smarty
          - pattern-regex: '\{(?P<VALUE>\$[^{}]{1,300}?)\snofilter\}'
          # Dust
          - pattern-regex: '(?<!\{)\{(?P<VALUE>[\w.]{1,99})\|s\}'
      - *untrusted
      - *not-markup

  - id: bottle-raw
    weakness: unescaped-output
    paths: {include: ["*.tpl"]}
    patterns:
      - pattern-regex: '\{\{! ?(?!base\b)(?P<VALUE>\w[^{}\s]{0,300}) ?\}\}'
      - *untrusted
      - *not-markup

  - id: html-binding
    weakness: unescaped-output
    patterns:
      - pattern-either:
          # Vue, Alpine and AngularJS
          - pattern-regex: '(?<![\w-])(?:v-html|x-html|ng-bind-html-unsafe)="(?P<VALUE>[^"]{1,300})"'
          # Svelte and Astro
          - pattern-regex: '(?:\{@html\s|\bset:html=\{)(?P<VALUE>[^{}]{1,300})'
          # Angular cleans what it binds, unless a pipe vouches for it.
          - pattern-regex: '(?:\[innerHTML\]|\bng-bind-html)="(?P<VALUE>[^"]{1,300}?)\|\s{0,9}(?:safe|unsafe|trust|bypass|raw)'
      - *untrusted
      - *not-markup
      - pattern-not-regex: '(?s)\A.*?DOMPurify.*'

  - id: markup
    weakness: unescaped-output
    title: A template writes prepared HTML as it is
    severity: low
    recommendation: Check that the code which makes this HTML escapes or cleans what users wrote.
    patterns:
      - pattern-either:
          - patterns:
              - *has-tags
              - pattern-regex: '\{\{[-~]?(?P<VALUE>[^{}]{1,300}?)\|\s{0,9}(?:safe|raw)\s{0,9}[-~]?\}\}'
          - pattern-regex: '(?:\{\{\{|<%-(?!-)|<%==|<%=\s{0,9}raw[ (]|\{!!|!\{|\{@html\s|\b[vx]-html="|\bth:utext="\$\{|\bHtml\.Raw\()(?P<VALUE>[^{}%"\n]{1,300})'
          - pattern-regex: '<%=(?P<VALUE>[^%\n]{1,300}?)\.html_safe\b'
          - pattern-regex: '(?m)^[ \t]*+[\w.#-]*+!=(?!=)(?P<VALUE>[^\n]{1,300})'
      - *untrusted
      - metavariable-regex:
          metavariable: $VALUE
          regex: (?is).*(?:html|markup|mark(?:ed)?down|render|linkif|formatted|highlight|template)
