(method_declaration returns: (_) @returns name: (_) @name) @function
(local_function_statement type: (_) @returns name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(method_declaration parameters: (parameter_list . (parameter (modifier) @extension (#eq? @extension "this")))) @function
[(lambda_expression) (anonymous_method_expression)] @function @lambda

(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(class_declaration (base_list [(identifier) (generic_name) (qualified_name)] @base)) @class
(class_declaration (base_list (primary_constructor_base_type type: (_) @base))) @class
(interface_declaration (base_list (_) @base)) @class
(struct_declaration (base_list (_) @base)) @class
(record_declaration (base_list [(identifier) (generic_name) (qualified_name)] @base)) @class

(invocation_expression function: [(identifier) (generic_name) (member_access_expression)]) @call
(conditional_access_expression
  (invocation_expression function: (member_binding_expression) arguments: (_) @arguments)) @call
(object_creation_expression) @call
(variable_declaration
  type: (_) @callee
  (variable_declarator (implicit_object_creation_expression (argument_list) @arguments) @call))
(constructor_initializer ["base" "this"] @callee (argument_list) @arguments) @call

(variable_declaration type: (_) @type (variable_declarator name: (_) @declared))
(variable_declarator
  name: (_) @declared
  [
    (object_creation_expression) (invocation_expression) (await_expression) (lambda_expression)
    (member_access_expression) (cast_expression)
  ] @value)
(property_declaration type: (_) @type name: (_) @declared)
(foreach_statement type: (_) @type left: (identifier) @declared)
(class_declaration (parameter_list (parameter type: (_) @type name: (_) @declared)))
(record_declaration (parameter_list (parameter type: (_) @type name: (_) @declared)))

(using_directive !name [(identifier) (qualified_name)] @module @wildcard)
(using_directive name: (_) @local (qualified_name) @module @qualified)
(namespace_declaration name: (_) @namespace)
(file_scoped_namespace_declaration name: (_) @namespace)
