# Scripts inside a page. The engine does not parse them, so these rules see one or two statements.
rules:
  - id: address-to-html
    weakness: xss
    title: "Cross-site scripting: a script writes the page's address as HTML"
    recommendation: "Set `textContent`, or clean the value with a sanitizer first."
    patterns:
      - pattern-either:
          - pattern-regex: '(?:\.(?:inner|outer)HTML\s{0,9}\+?=(?!=)|\bdocument\.write(?:ln)?\(|\.insertAdjacentHTML\(|\)\.html\(|\beval\()[^;\n]{0,300}?(?:\blocation\.(?:hash|search|href)|\bdocument\.(?:URL|referrer)|\bwindow\.name|[pP]arams\.get\()'
          - pattern-regex: '(?s)\b(?P<NAME>[A-Za-z_]\w{0,40})\s{0,9}=[^;\n=]{0,99}?(?:\blocation\.(?:hash|search|href)|\bdocument\.(?:URL|referrer)|[pP]arams\.get\(|\.indexOf\(.[#?].\)).{0,800}?\K(?:\.(?:inner|outer)HTML\s{0,9}\+?=(?!=)|\bdocument\.write(?:ln)?\(|\)\.html\(|\beval\()(?:[^;\n]{0,200}?(?:\+|\$\{))?\s{0,9}(?P=NAME)\b'
      - &not-cleaned
        pattern-not-regex: '(?i)(?:=|\(|\+|\$\{)\s{0,9}[\w.]{0,30}(?:saniti[sz]e|(?<!un)escape|encode|\besc)\w{0,20}\('

  - id: data-to-html
    weakness: unescaped-output
    title: "Cross-site scripting: a script writes data as HTML"
    recommendation: "Set `textContent`, or clean the value with a sanitizer first."
    patterns:
      - pattern-regex: |-
          (?x)
          (?:\.(?:inner|outer)HTML\s{0,9}\+?=(?!=) | \bdocument\.write(?:ln)?\( | \.insertAdjacentHTML\([^,\n]{1,20}, | \)\.html\( | \)\.(?:append|prepend)\((?=\s{0,9}["'`]<))
          (?:\s{0,9}`[^`]{0,999}?\$\{ | [^;\n]{0,300}?\+)?\s{0,9}
          (?:[a-z]\w{0,30}(?:\[\w\])?\.){1,3}
          (?i:\w{0,20}(?:name|title|comment|message|description|text|content|email|bio|note)|body|value|data|output|result)
          \b(?![(.])
      - *not-cleaned
