(function_definition name: (_) @name) @function
(function_definition return_type: (_) @returns) @function
(decorated_definition . (decorator (identifier) @static) definition: (function_definition) @function (#eq? @static "staticmethod"))
(decorated_definition (decorator (identifier) @static) . definition: (function_definition) @function (#eq? @static "staticmethod"))
(lambda) @function @lambda

(class_definition name: (_) @name) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base)) @class

(call) @call

(assignment left: [(identifier) (attribute)] @declared right: (_) @value)
(assignment left: [(identifier) (attribute)] @declared type: (_) @type)
(named_expression name: (_) @declared value: (_) @value)
(with_item value: (as_pattern . (_) @value alias: (_) @declared))
(for_statement left: (identifier) @declared)
(return_statement (_) @returned)

(import_statement name: (dotted_name . (identifier) @module @local))
(import_statement name: (aliased_import name: (_) @module alias: (_) @local))
(import_from_statement module_name: (_) @module name: (dotted_name) @imported)
(import_from_statement module_name: (_) @module name: (aliased_import name: (_) @imported alias: (_) @local))
(import_from_statement module_name: (_) @module (wildcard_import) @wildcard)
