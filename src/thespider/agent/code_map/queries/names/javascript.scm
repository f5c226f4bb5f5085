(class_declaration (class_heritage (_) @base)) @class
(class (class_heritage (_) @base)) @class
(field_definition property: (_) @declared value: (_) @value)
