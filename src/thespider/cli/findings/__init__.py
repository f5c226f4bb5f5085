"""The subcommands of `thespider findings`."""
