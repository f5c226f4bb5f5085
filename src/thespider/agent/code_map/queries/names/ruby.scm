(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(lambda) @function @lambda
(call block: (_) @function @lambda)

(class name: (_) @name) @class
(module name: (_) @name) @class
(class superclass: (superclass (_) @base)) @class
(class
  body: (body_statement
    (call !receiver method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base)))
  (#any-of? @_mixin "include" "extend" "prepend")) @class
(module
  body: (body_statement
    (call !receiver method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base)))
  (#any-of? @_mixin "include" "extend" "prepend")) @class

(call) @call
(call receiver: (identifier) @variable_or_call)
(argument_list (identifier) @variable_or_call)
(body_statement (identifier) @variable_or_call)
(interpolation (identifier) @variable_or_call)
(element_reference object: (identifier) @variable_or_call)
(pair value: (identifier) @variable_or_call)
(assignment right: (identifier) @variable_or_call)
(binary (identifier) @variable_or_call)

(assignment left: [(identifier) (constant) (instance_variable) (global_variable)] @declared right: (_) @value)
(operator_assignment left: [(identifier) (instance_variable)] @declared right: (_) @value)
(left_assignment_list (identifier) @declared)
(exception_variable (identifier) @declared)
(method body: (body_statement (_) @returned .))
(singleton_method body: (body_statement (_) @returned .))

(call
  method: (identifier) @_require
  arguments: (argument_list . (string) @module)
  (#any-of? @_require "require" "require_relative"))
