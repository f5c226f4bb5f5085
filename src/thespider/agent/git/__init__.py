"""Running git safely on a repository that may be hostile."""
