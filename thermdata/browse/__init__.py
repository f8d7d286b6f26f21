"""The FiftyOne index of a project, its saved views and the App's server."""
