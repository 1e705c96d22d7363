"""The multi-step table, with one row for each choice."""
