rules:
  - id: sql
    weakness: sql-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              # ADO.NET
              - patterns:
                  - pattern-either:
                      - pattern: new $COMMAND($QUERY, ...)
                      - pattern: new $COMMAND($QUERY, ...) { ... }
                      - pattern: $COMMAND $VARIABLE = new($QUERY, ...);
                  - metavariable-regex:
                      metavariable: $COMMAND
                      regex: '(\w+\.)*(Sql|Sqlite|SQLite|MySql|Npgsql|Oracle|OleDb|Odbc)(Command|DataAdapter)$'
              - pattern: $COMMAND.CommandText = $QUERY
              - pattern: $COMMAND.CommandText += $QUERY
              - pattern: CommandText = $QUERY
              # Entity Framework and NHibernate. `FromSql` and the `Interpolated` methods bind their values.
              - patterns:
                  - pattern-either:
                      - pattern: $DATABASE.$RUN($QUERY, ...)
                      - pattern: $DATABASE.$RUN<$ROW>($QUERY, ...)
                      - pattern: "$DATABASE.$RUN(..., sql: $QUERY, ...)"
                  - metavariable-regex: {metavariable: $RUN, regex: '(FromSqlRaw|SqlQueryRaw|ExecuteSql(Raw|Command)(Async)?|CreateSQLQuery)$'}
              # `SqlQuery` binds an interpolated string in EF Core, and takes plain text in EF 6
              - patterns:
                  - pattern-either:
                      - pattern: $DATABASE.SqlQuery($QUERY, ...)
                      - pattern: $DATABASE.SqlQuery<$ROW>($QUERY, ...)
                  - metavariable-regex: {metavariable: $QUERY, regex: '(?!@?\$)'}
              # Dapper
              - patterns:
                  - pattern-either:
                      - pattern: $CONNECTION.$RUN($QUERY, ...)
                      - pattern: $CONNECTION.$RUN<$ROW>($QUERY, ...)
                      - pattern: $CONNECTION.$RUN<$FIRST, $SECOND, $ROW>($QUERY, ...)
                  - metavariable-regex: {metavariable: $RUN, regex: &dapper '(Query(Multiple|(First|Single)(OrDefault)?)?|Execute(Scalar|Reader)?)(Async)?$'}
                  - metavariable-regex: {metavariable: $CONNECTION, regex: '(?i)[\w.]{0,100}(con|conn|cnn?|connection|db|database)(\(\))?$'}
              # The same on a connection of any name, where the text or its variable's name tells
              - patterns:
                  - pattern-either:
                      - pattern: $CONNECTION.$RUN($QUERY, ...)
                      - pattern: $CONNECTION.$RUN<$ROW>($QUERY, ...)
                      - pattern: "$CONNECTION.$RUN(..., sql: $QUERY, ...)"
                      - pattern: "$CONNECTION.$RUN<$ROW>(..., sql: $QUERY, ...)"
                  - metavariable-regex: {metavariable: $RUN, regex: *dapper}
                  - metavariable-regex: {metavariable: $QUERY, regex: '(?i)[$@"\s]+(select|insert|update|delete|with)\s|\w*sql\w*(\.ToString\(\))?$'}
          - pattern-inside: {pattern-regex: '(?s)\A.*?((Sql|ite|sql|Oracle|OleDb|Odbc)(Command|DataAdapter)|CommandText|SqlRaw|SqlQuery|SQLQuery|Dapper|\.(Query|Execute)\w*(<|\((?!\)))).*'}
          - focus-metavariable: $QUERY
    pattern-sanitizers:
      - patterns:
          - pattern: ($COMMAND_TYPE $COMMAND)
          - metavariable-regex: {metavariable: $COMMAND_TYPE, regex: '\w*(Sql|Db)Command$'}
          - metavariable-regex: {metavariable: $COMMAND, regex: '\w+$'}
        exact: true

  - id: nosql
    weakness: nosql-injection
    recommendation: "Build the query with `Builders<T>.Filter` or with parameters, which keep a value apart from the operators."
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: BsonDocument.Parse($QUERY)
              - pattern: new BsonJavaScript($QUERY)
              - pattern: new JsonFilterDefinition<$DOCUMENT>($QUERY)
              - pattern: new QueryDefinition($QUERY)
          - focus-metavariable: $QUERY

  - id: ldap
    weakness: ldap-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: new DirectorySearcher($ROOT, $FILTER, ...)
              - patterns:
                  - pattern: new DirectorySearcher($FILTER)
                  - metavariable-regex: {metavariable: $FILTER, regex: '(?i)[$@]*"|string\.|\w*(filter|query)'}
              - pattern: (DirectorySearcher $SEARCHER).Filter = $FILTER
              - pattern: new DirectorySearcher(...) { ..., Filter = $FILTER, ... }
              - pattern: new System.DirectoryServices.Protocols.SearchRequest($ROOT, $FILTER, $SCOPE, ...)
          - focus-metavariable: $FILTER
    pattern-sanitizers:
      - pattern: $ENCODER.LdapFilterEncode(...)

  - id: xpath
    weakness: xpath-injection
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $NODE.SelectNodes($EXPRESSION, ...)
              - pattern: $NODE.SelectSingleNode($EXPRESSION, ...)
              - pattern: $NODE.XPathSelectElement($EXPRESSION, ...)
              - pattern: $NODE.XPathSelectElements($EXPRESSION, ...)
              - pattern: $NODE.XPathEvaluate($EXPRESSION, ...)
              - pattern: (XPathNavigator $NODE).Select($EXPRESSION, ...)
              - pattern: (XPathNavigator $NODE).Evaluate($EXPRESSION, ...)
              - pattern: XPathExpression.Compile($EXPRESSION, ...)
          - pattern-inside: {pattern-regex: '(?s)\A.*?(XPath|Select(Nodes|SingleNode)).*'}
          - focus-metavariable: $EXPRESSION
