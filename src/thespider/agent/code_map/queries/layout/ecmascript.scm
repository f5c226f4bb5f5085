(program (_) @statement)
(statement_block (_) @statement)
(class_body (_) @statement)
(switch_body (_) @statement)
(switch_case body: (_) @statement)
(switch_default body: (_) @statement)
(else_clause) @statement
[(statement_block) (class_body) (switch_body)] @block
(decorator) @annotation

[(function_declaration) (generator_function_declaration) (class_declaration) (method_definition)] @definition
(variable_declarator name: (identifier) value: [(arrow_function) (function_expression) (class)]) @holder
(assignment_expression right: [(arrow_function) (function_expression) (class)]) @holder
(pair value: [(arrow_function body: (statement_block)) (function_expression)]) @holder @statement
(object (method_definition) @statement)
(arguments (function_expression !name) @callback)
(arguments (function_expression name: (_)) @definition)
(return_statement (function_expression name: (_)) @definition)
(arguments (arrow_function body: (statement_block)) @callback)
