(method_declaration type: (_) @returns name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(lambda_expression) @function @lambda

(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(class_declaration superclass: (superclass (_) @base)) @class
(class_declaration interfaces: (super_interfaces (type_list (_) @base))) @class
(enum_declaration interfaces: (super_interfaces (type_list (_) @base))) @class
(record_declaration interfaces: (super_interfaces (type_list (_) @base))) @class
(interface_declaration (extends_interfaces (type_list (_) @base))) @class
(object_creation_expression type: (_) @base (class_body) @class)

[(method_invocation) (object_creation_expression) (explicit_constructor_invocation)] @call

(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @declared))
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @declared))
(variable_declarator name: (_) @declared value: [(object_creation_expression) (method_invocation) (lambda_expression)] @value)
(enhanced_for_statement type: (_) @type name: (_) @declared)
(resource type: (_) @type name: (_) @declared)
(catch_formal_parameter (catch_type . (_) @type) name: (_) @declared)
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @declared)))

(import_declaration (scoped_identifier) @module @qualified .)
(import_declaration [(identifier) (scoped_identifier)] @module (asterisk) @wildcard)
(package_declaration [(identifier) (scoped_identifier)] @namespace)
