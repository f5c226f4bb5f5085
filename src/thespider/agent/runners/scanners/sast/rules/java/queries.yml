rules:
  - id: sql
    weakness: sql-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              # JDBC, JPA, Hibernate, Jdbi and Spring, by names that nothing else has
              - patterns:
                  - pattern: $DATABASE.$RUN($QUERY, ...)
                  - metavariable-regex:
                      metavariable: $RUN
                      regex: '(execute(Query|Update|LargeUpdate)|addBatch|prepare(Statement|Call)|create(Native|SQL|Selection|Mutation|NativeMutation)?Query|queryFor(Object|List|Map|RowSet|Stream|Int|Long)|batchUpdate|resultQuery|sqlRestriction)$'
              # Common names, on something that is named or typed as a database
              - patterns:
                  - pattern: $DATABASE.$RUN($QUERY, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: &common '(execute|query|update|sql|fetch|fetchOne|createUpdate)$'}
                  - metavariable-regex: {metavariable: $DATABASE, regex: '(?i)[\w.()]{0,200}(jdbc\w*|statement|stmt|databaseClient|dsl(Context)?)(\(\))?$'}
              - patterns:
                  - pattern: ($TYPE $DATABASE).$RUN($QUERY, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: *common}
                  - metavariable-regex: {metavariable: $TYPE, regex: '[\w.]*(Statement|Jdbc(Template|Operations|Client)|DatabaseClient|DSLContext|QueryRunner|Handle)$'}
              - pattern: $CONNECTION.createStatement(...).execute($QUERY, ...)
              # The engine knows no type for a `var`
              - patterns:
                  - pattern-inside: |
                      var $STATEMENT = $CONNECTION.createStatement(...);
                      ...
                  - pattern: $STATEMENT.execute($QUERY, ...)
              - pattern: org.jooq.impl.DSL.condition($QUERY, ...)
              - pattern: org.jooq.impl.DSL.field($QUERY, ...)
              - pattern: org.jooq.impl.DSL.table($QUERY, ...)
              - pattern: org.jooq.impl.DSL.sql($QUERY, ...)
              - pattern: JpaSort.unsafe(..., $QUERY)
          - pattern-inside: {pattern-regex: '(?s)\A.*?((?i:jdb[ci]|statement|stmt|databaseClient|dsl)|\.(execute(Query|Update|LargeUpdate)|addBatch|prepareCall|create\w*Query|queryFor\w+|batchUpdate|resultQuery)\(|sqlRestriction|QueryRunner|JpaSort).*'}
          - focus-metavariable: $QUERY
    pattern-sanitizers:
      - pattern: $ENCODER.encodeForSQL(...)
      - pattern: $STATEMENT.enquoteLiteral(...)
      - pattern: $STATEMENT.enquoteIdentifier(...)
      # Queries that a builder made, and callbacks
      - patterns:
          - pattern: ($BUILT_TYPE $BUILT)
          - metavariable-regex: {metavariable: $BUILT_TYPE, regex: '[\w.]*(Criteria(Query|Update|Delete)|PreparedStatementCreator)\b'}
      - pattern: DSL.name(...)
      # The values of named placeholders, which often travel in one object with the query's text
      - patterns:
          - pattern: $VALUES.put($NAME, $VALUE)
          - metavariable-regex: {metavariable: $VALUES, regex: '(?i)\w*(param|bind|args)'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?([=<>]|\b(?i:like|in)) ?\(?:[a-z].*'}
          - focus-metavariable: $VALUE
      - patterns:
          - pattern: $DATABASE.$RUN($LAMBDA, ...)
          - metavariable-regex: {metavariable: $RUN, regex: '(execute|query|update)$'}
          - metavariable-regex: {metavariable: $LAMBDA, regex: '\(?\w+\)?\s*->'}
          - focus-metavariable: $LAMBDA

  - id: mybatis-substitution
    weakness: sql-injection
    title: "SQL injection: MyBatis writes a parameter into the query as text"
    severity: medium
    recommendation: "Write `#{name}`, which binds the value. Choose table names, columns and sort orders from a fixed list."
    patterns:
      - pattern: "@$STATEMENT($TEXT)"
      - metavariable-regex: {metavariable: $STATEMENT, regex: '(Select|Insert|Update|Delete)$'}
      - metavariable-regex: {metavariable: $TEXT, regex: '(?s).*\$\{(?!ew\.)'}

  - id: nosql
    weakness: nosql-injection
    recommendation: "Build the query with `Filters` or `Criteria`, which keep a value apart from the operators. Never build `$where` from it."
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: new BasicQuery($QUERY, ...)
              - pattern: BasicDBObject.parse($QUERY)
              - pattern: org.bson.Document.parse($QUERY)
              - pattern: com.mongodb.client.model.Filters.where($QUERY)
              - pattern: new $DOCUMENT("=~/[$]where$/", $QUERY)
              - pattern: $DOCUMENT.put("=~/[$]where$/", $QUERY)
              - pattern: $DOCUMENT.append("=~/[$]where$/", $QUERY)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(BasicQuery|BasicDBObject|org\.bson|mongodb|\$where).*'}
          - focus-metavariable: $QUERY

  - id: ldap
    weakness: ldap-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - patterns:
                  - pattern-either:
                      - pattern: ($TYPE $DIRECTORY).search($BASE, $FILTER, ...)
                      - pattern: ($TYPE $DIRECTORY).searchForObject($BASE, $FILTER, ...)
                      - pattern: ($TYPE $DIRECTORY).authenticate($BASE, $FILTER, $PASSWORD, ...)
                  - metavariable-regex: {metavariable: $TYPE, regex: '[\w.]*(DirContext|Ldap(Context|Template|Operations))$'}
              - pattern: (LDAPConnection $DIRECTORY).search($BASE, $SCOPE, $FILTER, ...)
              - pattern: new HardcodedFilter($FILTER)
              - pattern: LdapQueryBuilder.query(). ... .filter($FILTER)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(Ldap|LDAP|DirContext|HardcodedFilter).*'}
          - focus-metavariable: $FILTER
    pattern-sanitizers:
      - pattern: $ENCODER.encodeForLDAP(...)
      - pattern: LdapEncoder.filterEncode(...)
      - pattern: Filter.encodeValue(...)
      - pattern: new EqualsFilter(...)

  - id: xpath
    weakness: xpath-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: (javax.xml.xpath.XPath $XPATH).evaluate($EXPRESSION, ...)
              - pattern: (javax.xml.xpath.XPath $XPATH).evaluateExpression($EXPRESSION, ...)
              - pattern: (javax.xml.xpath.XPath $XPATH).compile($EXPRESSION)
              - pattern: $FACTORY.newXPath().evaluate($EXPRESSION, ...)
              - pattern: $FACTORY.newXPath().compile($EXPRESSION)
              - pattern: $NODE.selectNodes($EXPRESSION)
              - pattern: $NODE.selectSingleNode($EXPRESSION)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(XPath|select(Nodes|SingleNode)).*'}
          - focus-metavariable: $EXPRESSION
    pattern-sanitizers:
      - pattern: $ENCODER.encodeForXPath(...)
