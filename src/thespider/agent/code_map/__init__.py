"""The code map: functions, imports, calls and routes, read with tree-sitter. It executes nothing."""
