"""Reading a bandit's table of choices, one row a trial."""
