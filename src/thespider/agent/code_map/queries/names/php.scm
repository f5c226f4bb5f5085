(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(function_definition return_type: (_) @returns) @function
(method_declaration return_type: (_) @returns) @function
[(anonymous_function) (arrow_function)] @function @lambda

(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(anonymous_class) @class
(class_declaration [(base_clause (_) @base) (class_interface_clause (_) @base)]) @class
(anonymous_class [(base_clause (_) @base) (class_interface_clause (_) @base)]) @class
(interface_declaration (base_clause (_) @base)) @class
(class_declaration body: (declaration_list (use_declaration [(name) (qualified_name)] @base))) @class
(trait_declaration body: (declaration_list (use_declaration [(name) (qualified_name)] @base))) @class

[(function_call_expression) (member_call_expression) (nullsafe_member_call_expression) (scoped_call_expression)] @call
(object_creation_expression (arguments) @arguments) @call

(assignment_expression
  left: [(variable_name) (member_access_expression) (scoped_property_access_expression)] @declared
  right: (_) @value)
(property_declaration type: (_) @type (property_element name: (_) @field))
(property_promotion_parameter type: (_) @type name: (_) @field)
(return_statement (_) @returned)

(namespace_use_declaration (namespace_use_clause . (_) @module @qualified alias: (_)? @local))
(namespace_use_declaration
  (namespace_name) @prefix
  body: (namespace_use_group (namespace_use_clause . (_) @module @qualified alias: (_)? @local)))
(require_expression [(string) @module (encapsed_string) @module (binary_expression right: (_) @module)])
(require_once_expression [(string) @module (encapsed_string) @module (binary_expression right: (_) @module)])
(include_expression [(string) @module (encapsed_string) @module (binary_expression right: (_) @module)])
(include_once_expression [(string) @module (encapsed_string) @module (binary_expression right: (_) @module)])
(namespace_definition name: (_) @namespace)
