"""One participant's run: the order of its screens, and what each response does."""
