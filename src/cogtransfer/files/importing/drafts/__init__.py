"""Draft a mapping for a lab's files, from the names and values of their fields."""
