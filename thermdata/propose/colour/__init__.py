"""The colour camera beside the thermal one: aligning the two videos, and finding people with both."""
