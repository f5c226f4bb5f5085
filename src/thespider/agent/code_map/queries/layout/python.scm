(module (_) @statement)
(block (_) @statement)
(decorated_definition (_) @statement)
(_ (comment) @statement (block))
[(elif_clause) (else_clause) (except_clause) (finally_clause)] @statement
[(function_definition) (class_definition)] @definition
