(program (_) @statement)
(compound_statement (_) @statement)
(colon_block (_) @statement)
(declaration_list (_) @statement)
(enum_declaration_list (_) @statement)
(switch_block (_) @statement)
(case_statement (statement) @statement)
(default_statement (statement) @statement)
[(else_clause) (else_if_clause) (text_interpolation)] @statement
[(compound_statement) (declaration_list) (enum_declaration_list) (switch_block) (match_block)] @block
(attribute_group) @annotation
(text) @markup

[
  (function_definition) (method_declaration) (class_declaration) (interface_declaration) (trait_declaration)
  (enum_declaration)
] @definition
(argument (anonymous_function) @callback)
