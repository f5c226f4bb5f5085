"""The secret scan: of all that masking would hide, what is likely a real credential, in the tree and in the history."""
