"""What every command needs to reach a server: logins, project config, HTTP."""
