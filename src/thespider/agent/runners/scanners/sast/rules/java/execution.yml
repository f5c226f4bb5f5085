rules:
  - id: command
    weakness: command-injection
    pattern-sinks:
      # A whole command line, or the program's name
      - patterns:
          - pattern-either:
              - pattern: Runtime.getRuntime().exec($COMMAND, ...)
              - pattern: (Runtime $RUNTIME).exec($COMMAND, ...)
              - patterns:
                  - pattern-inside: |
                      var $RUNTIME = Runtime.getRuntime();
                      ...
                  - pattern: $RUNTIME.exec($COMMAND, ...)
              - pattern: new ProcessBuilder($COMMAND, ...)
              - pattern: (ProcessBuilder $BUILDER).command($COMMAND, ...)
              - pattern: org.apache.commons.exec.CommandLine.parse($COMMAND, ...)
          - metavariable-pattern:
              metavariable: $COMMAND
              patterns:
                - pattern: $COMMAND
                - pattern-not: (String[] $LIST)
                - pattern-not: (List $LIST)
                - pattern-not: (java.util.List $LIST)
                - pattern-not: (ArrayList $LIST)
          - metavariable-regex: {metavariable: $COMMAND, regex: '(?!(new String\s*\[\]\s*\{|List\.of\(|Arrays\.asList\()\s*"[^"]*"\s*,)'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?(\.exec\(|ProcessBuilder|CommandLine\.parse).*'}
          - focus-metavariable: $COMMAND
      # Any argument, in a method that asks a shell to run a command
      - patterns:
          - pattern-inside: $RETURNS $METHOD(...) { $...BODY }
          - pattern-either:
              - pattern: $RUNTIME.exec($COMMAND, ...)
              - pattern: new ProcessBuilder(..., $COMMAND, ...)
              - pattern: (ProcessBuilder $BUILDER).command(..., $COMMAND, ...)
          - metavariable-regex: {metavariable: $...BODY, regex: '(?s).*"([\w/]{0,20}/)?((ba|z|da)?sh|cmd(\.exe)?|powershell(\.exe)?|pwsh)"'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?(\.exec\(|ProcessBuilder|CommandLine\.parse).*'}
          - focus-metavariable: $COMMAND
      # Each entry of the environment is NAME=value, so its sender can set LD_PRELOAD or BASH_ENV
      - patterns:
          - pattern-either:
              - pattern: Runtime.getRuntime().exec($COMMAND, $ENVIRONMENT, ...)
              - pattern: (Runtime $RUNTIME).exec($COMMAND, $ENVIRONMENT, ...)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(\.exec\(|ProcessBuilder|CommandLine\.parse).*'}
          - focus-metavariable: $ENVIRONMENT
    pattern-sanitizers:
      - pattern: $ENCODER.encodeForOS(...)

  - id: code
    weakness: code-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (ScriptEngine $ENGINE).eval($CODE, ...)
              - pattern: (javax.script.ScriptEngine $ENGINE).eval($CODE, ...)
              - pattern: $MANAGER.getEngineByName(...).eval($CODE, ...)
              - pattern: (org.graalvm.polyglot.Context $CONTEXT).eval($LANGUAGE, $CODE)
              - pattern: $CONTEXT.evaluateString($SCOPE, $CODE, ...)
              - pattern: (GroovyShell $SHELL).evaluate($CODE, ...)
              - pattern: (GroovyShell $SHELL).parse($CODE, ...)
              - pattern: (GroovyClassLoader $LOADER).parseClass($CODE, ...)
              - pattern: groovy.util.Eval.me($CODE)
              - pattern: $PARSER.parseExpression($CODE, ...)
              - pattern: (SpelExpressionParser $PARSER).parseRaw($CODE)
              - pattern: $FACTORY.createValueExpression($CONTEXT, $CODE, $TYPE)
              - pattern: (ELProcessor $PROCESSOR).eval($CODE)
              - pattern: (JexlEngine $ENGINE).createExpression($CODE)
              - pattern: (JexlEngine $ENGINE).createScript($CODE)
              - pattern: MVEL.eval($CODE, ...)
              - pattern: Ognl.getValue($CODE, ...)
              - pattern: $CONTEXT.buildConstraintViolationWithTemplate($CODE)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(Script|getEngineByName|graalvm|evaluateString|[gG]roovy|Expression\w*\(|Spel|ELProcessor|Jexl|MVEL|Ognl|ViolationWithTemplate).*'}
          - focus-metavariable: $CODE

  - id: jndi
    weakness: code-injection
    title: "JNDI injection: request data chooses an object to load"
    cwe: 74
    recommendation: "Choose the name from a fixed list. An `ldap:` or `rmi:` name loads an object from any server."
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (javax.naming.Context $CONTEXT).lookup($NAME)
              - pattern: (javax.naming.InitialContext $CONTEXT).lookup($NAME)
              - pattern: javax.naming.InitialContext.doLookup($NAME)
              - pattern: (JndiTemplate $TEMPLATE).lookup($NAME, ...)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(javax\.naming|JndiTemplate).*'}
          - focus-metavariable: $NAME

  - id: template
    weakness: template-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: Velocity.evaluate($CONTEXT, $WRITER, $NAME, $TEMPLATE)
              - pattern: (VelocityEngine $ENGINE).evaluate($CONTEXT, $WRITER, $NAME, $TEMPLATE)
              - pattern: new freemarker.template.Template($NAME, $TEMPLATE, ...)
              - pattern: (StringTemplateLoader $LOADER).putTemplate($NAME, $TEMPLATE)
              - pattern: (TemplateEngine $ENGINE).process($TEMPLATE, ...)
              - pattern: (SpringTemplateEngine $ENGINE).process($TEMPLATE, ...)
              - pattern: (Jinjava $ENGINE).render($TEMPLATE, ...)
              - pattern: $PEBBLE.getLiteralTemplate($TEMPLATE)
              - pattern: $HANDLEBARS.compileInline($TEMPLATE)
              - pattern: StringSubstitutor.createInterpolator().replace($TEMPLATE)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(Velocity|freemarker|TemplateEngine|TemplateLoader|Jinjava|getLiteralTemplate|compileInline|createInterpolator).*'}
          - focus-metavariable: $TEMPLATE

  - id: deserialization
    weakness: deserialization
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: new java.io.ObjectInputStream($DATA)
                      - pattern: new java.beans.XMLDecoder($DATA, ...)
                  - pattern-not-inside: |
                      $STREAM = new ObjectInputStream(...);
                      ...
                      $STREAM.setObjectInputFilter(...);
              - pattern: SerializationUtils.deserialize($DATA)
              - pattern: new HessianInput($DATA)
              - pattern: new Hessian2Input($DATA)
              - pattern: (Kryo $KRYO).readClassAndObject($DATA)
          - focus-metavariable: $DATA

  - id: deserialization-by-version
    weakness: deserialization
    severity: high
    confidence: low
    recommendation: "Use SnakeYAML 2 or its `SafeConstructor`, and XStream 1.4.18 or later with a short list of types. Older versions create any class that the data names."
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (Yaml $YAML).load($DATA)
              - pattern: (Yaml $YAML).loadAs($DATA, ...)
              - pattern: (Yaml $YAML).loadAll($DATA)
              - pattern: (XStream $XSTREAM).fromXML($DATA, ...)
          - pattern-not-inside: |
              $YAML = new Yaml(new SafeConstructor(...), ...);
              ...
          - pattern-not: new Yaml(new SafeConstructor(...), ...).$LOAD(...)
          - pattern-not-inside: |
              $XSTREAM.allowTypes(...);
              ...
          - pattern-inside: {pattern-regex: '(?s)\A.*?(Yaml|XStream).*'}
          - focus-metavariable: $DATA

  - id: polymorphic-json
    weakness: deserialization
    title: "JSON may name any class to create"
    severity: medium
    recommendation: "Name the allowed subtypes, with `@JsonSubTypes` or a `BasicPolymorphicTypeValidator`."
    pattern-either:
      - pattern: $MAPPER.enableDefaultTyping(...)
      - pattern: $MAPPER.activateDefaultTyping(LaissezFaireSubTypeValidator.instance, ...)
      - pattern: $CONFIG.setAutoTypeSupport(true)
      - pattern: $XSTREAM.addPermission(AnyTypePermission.ANY)

  - id: regex
    weakness: regex-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: java.util.regex.Pattern.compile($REGEX, ...)
              - pattern: java.util.regex.Pattern.matches($REGEX, ...)
              - pattern: (String $TEXT).matches($REGEX)
              - pattern: (String $TEXT).replaceAll($REGEX, $REPLACEMENT)
          - pattern-not: Pattern.compile($REGEX, <... Pattern.LITERAL ...>)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(Pattern\.(compile|matches)\(\s*+(?!"[^"]*"[,)])|\.(matches|replaceAll)\(\s*+(?!\)|"[^"]*"[,)])).*'}
          - focus-metavariable: $REGEX
    pattern-sanitizers:
      - pattern: Pattern.quote(...)
