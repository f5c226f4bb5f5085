"""Reading source code: languages, statements, definitions and imports."""
