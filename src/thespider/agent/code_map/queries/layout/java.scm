(program (_) @statement)
(block (_) @statement)
(constructor_body (_) @statement)
(class_body (_) @statement)
(interface_body (_) @statement)
(enum_body_declarations (_) @statement)
(annotation_type_body (_) @statement)
(switch_block (_) @statement)
(switch_block_statement_group (_) @statement)
(if_statement "else" @statement)
[(block) (constructor_body) (class_body) (interface_body) (enum_body) (annotation_type_body) (switch_block)] @block
(array_creation_expression value: (_) @block)
(modifiers [(annotation) (marker_annotation)] @annotation)

[(class_declaration) (interface_declaration) (enum_declaration) (record_declaration) (constructor_declaration)] @definition
(method_declaration body: (_)) @definition
