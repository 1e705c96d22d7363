"""Parameters that vary within a session: reading `--effect`, and the mean slope of a group."""
