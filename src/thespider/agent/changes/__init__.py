"""What a pull request changes: its lines, the functions around them, and what it cannot have caused."""
