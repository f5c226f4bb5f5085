(compilation_unit (_) @statement)
(file_scoped_namespace_declaration (_) @statement)
(declaration_list (_) @statement)
(block (_) @statement)
(accessor_list (_) @statement)
(switch_body (_) @statement)
(switch_section (statement) @statement)
(if_statement "else" @statement)
[(block) (declaration_list) (accessor_list) (switch_body) (enum_member_declaration_list)] @block
(object_creation_expression (initializer_expression) @block)
(implicit_object_creation_expression (initializer_expression) @block)
[(anonymous_object_creation_expression) (array_creation_expression) (implicit_array_creation_expression)] @block
(attribute_list) @annotation

[
  (class_declaration) (interface_declaration) (struct_declaration) (enum_declaration) (record_declaration)
  (constructor_declaration) (local_function_statement)
] @definition
(method_declaration body: (_)) @definition
(argument (lambda_expression body: (block)) @callback)
