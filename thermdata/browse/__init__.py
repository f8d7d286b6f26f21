"""The FiftyOne index of a project, its saved views and the servers behind the App."""
