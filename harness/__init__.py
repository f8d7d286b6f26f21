"""What tests and benchmarks share: simulated projects, a served app, and drivers for the editor and the pages."""
