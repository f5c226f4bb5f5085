(interface_body (_) @statement)
[(interface_body) (enum_body)] @block
[(abstract_class_declaration) (interface_declaration) (enum_declaration)] @definition
(public_field_definition value: [(arrow_function) (function_expression)]) @holder
