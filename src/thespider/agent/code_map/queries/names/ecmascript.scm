(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(function_expression name: (_) @name) @function
[(function_expression) (generator_function)] @function
(arrow_function) @function @lambda

(class_declaration name: (_) @name) @class
(class) @class
(object . (_)) @class @literal

[(call_expression) (new_expression)] @call

(variable_declarator name: [(identifier) (object_pattern)] @declared value: (_) @value)
(variable_declarator name: (identifier) @declared !value)
(assignment_expression left: [(identifier) (member_expression)] @assigned right: (_) @value)
(pair
  key: [(property_identifier) (string)] @declared
  value: [
    (identifier) (member_expression) (call_expression) (new_expression) (object) (arrow_function) (function_expression)
  ] @value)
(shorthand_property_identifier) @declared @value
(object (spread_element (_) @base)) @class
(return_statement (_) @returned)
(arrow_function body: [(parenthesized_expression) (new_expression) (arrow_function) (call_expression)] @returned)

(export_statement value: (_) @exported)
(export_statement "default" declaration: (_) @exported)
(export_statement (export_clause) @specifiers !source)

(import_statement (import_clause (identifier) @default) source: (_) @module)
(import_statement (import_clause (namespace_import (identifier) @local)) source: (_) @module)
(import_statement . source: (_) @module)
(import_statement (import_clause (named_imports) @specifiers) source: (_) @module)
(export_statement (export_clause) @specifiers source: (_) @module)
(export_statement (namespace_export (_) @local) source: (_) @module)
(export_statement "*" @wildcard source: (_) @module)
