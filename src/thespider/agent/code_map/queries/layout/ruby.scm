(program (_) @statement)
(body_statement (_) @statement)
(begin (_) @statement)
(then (_) @statement)
(else (_) @statement)
(do (_) @statement)
(ensure (_) @statement)
[(elsif) (else) (when) (in_clause) "end"] @statement
(heredoc_body) @markup

[(method) (singleton_method) (class) (module)] @definition
(do_block) @callback
