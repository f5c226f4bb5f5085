(source_file (_) @statement)
(statement_list (_) @statement)
(field_declaration_list (_) @statement)
(interface_type (_) @statement)
[(expression_case) (type_case) (communication_case) (default_case)] @statement
[(block) (field_declaration_list) (interface_type) (select_statement)] @block
(expression_switch_statement ["{" "}"] @mark)
(type_switch_statement ["{" "}"] @mark)
(composite_literal body: (_) @block)

[(function_declaration) (method_declaration)] @definition
(argument_list (func_literal) @callback)
