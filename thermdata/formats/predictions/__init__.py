"""What other pose models write, to predictions: a module for each tool. They are read, and never written."""
