(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @function
(method_elem name: (_) @name) @function
(func_literal) @function @lambda
(function_declaration result: [(parameter_list . (parameter_declaration type: (_) @returns)) (_simple_type) @returns]) @function
(method_declaration result: [(parameter_list . (parameter_declaration type: (_) @returns)) (_simple_type) @returns]) @function
(method_elem result: [(parameter_list . (parameter_declaration type: (_) @returns)) (_simple_type) @returns]) @function

(type_spec name: (_) @name) @class
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base)))) @class
(type_spec type: (interface_type (type_elem) @base)) @class

(call_expression) @call

(method_declaration receiver: (parameter_list (parameter_declaration name: (_) @declared type: (_) @type)))
(field_declaration . name: (_) @field type: (_) @type)
(field_declaration "," . name: (_) @field . type: (_) @type)
(var_spec . name: (_) @declared type: (_) @type)
(var_spec . name: (_) @declared value: (expression_list . (_) @value))
(short_var_declaration left: (expression_list . (_) @declared) right: (expression_list . (_) @value))
(range_clause left: (expression_list (identifier) @declared))
(type_alias name: (_) @declared type: (_) @value)
(return_statement (expression_list . [(func_literal) (unary_expression) (composite_literal)] @returned))

(import_spec name: (_)? @local path: (_) @module)
(package_clause (_) @namespace)
