rules:
  - id: unescaped
    weakness: unescaped-output
    recommendation: Remove `disable-output-escaping`, or clean the HTML before it goes into the document.
    pattern-regex: <xsl:value-of\b[^<>]{0,300}\bdisable-output-escaping=["']yes

  - id: evaluate
    weakness: xpath-injection
    title: A stylesheet evaluates a value as an expression
    severity: medium
    recommendation: Write the expression in the stylesheet, and pass only values to it.
    pattern-regex: \b(?:dyn|saxon|xalan):evaluate\((?!\s*'[^']*'\s*\))|<xsl:evaluate\b[^<>]{0,200}\bxpath="(?!'[^']*'")
