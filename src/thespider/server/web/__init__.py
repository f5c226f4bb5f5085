"""The web app: pages that read through the other subjects, and write through the REST API."""
