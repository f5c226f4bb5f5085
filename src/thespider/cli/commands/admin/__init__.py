"""The commands for servers, logins, workspaces and projects."""
