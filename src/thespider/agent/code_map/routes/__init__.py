"""The routes of an application, with their handlers and guards. Start at `finder.find_routes`."""
