"""What every request goes through: access rules, its transaction, errors."""
