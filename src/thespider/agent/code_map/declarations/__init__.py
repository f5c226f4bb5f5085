"""What a file declares, in one form for every language: the material from which routes are found."""
