"""The verbs, each written once for the app, the command line and scripts."""
