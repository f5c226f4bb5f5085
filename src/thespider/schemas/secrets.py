"""What the secret scan and the server both rely on."""

SECRET_SCAN = "secrets"  # the reviewer's code
CREDENTIAL = "credential:"  # starts a report's `tool_fingerprint` that is a hash of a secret's value
PASSWORD_RULES = ("named-value", "url-password")  # people choose these values, so two may be equal by chance
# Among the rules of the slice that scans the history, if it left out no commit and no file.
WHOLE_HISTORY = "whole-history"
