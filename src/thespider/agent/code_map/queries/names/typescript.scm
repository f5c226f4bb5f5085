(method_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function
(function_declaration return_type: (_) @returns) @function
(method_definition return_type: (_) @returns) @function
(method_signature return_type: (_) @returns) @function
(arrow_function return_type: (_) @returns) @function

(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(internal_module name: (identifier) @name) @class
(interface_declaration (extends_type_clause type: (_) @base)) @class
(class_declaration (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)])) @class
(abstract_class_declaration (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)])) @class
(class (class_heritage (extends_clause value: (_) @base))) @class

(variable_declarator name: (identifier) @declared type: (_) @type)
(public_field_definition name: (_) @declared value: (_) @value)
(public_field_definition name: (_) @declared type: (_) @type)
(interface_body (property_signature name: (_) @declared type: (_) @type))
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @field type: (_) @type)

(export_statement "=" (_) @exported)
(import_require_clause (identifier) @local source: (_) @module)
