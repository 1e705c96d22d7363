"""What people did in a multi-step task, and their own trials for models to play."""
