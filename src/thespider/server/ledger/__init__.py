"""What people and their agents worked on."""
