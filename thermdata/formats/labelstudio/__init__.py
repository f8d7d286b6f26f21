"""Label Studio's JSON: a list of tasks, with places in percent."""
