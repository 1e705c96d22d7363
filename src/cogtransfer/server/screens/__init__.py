"""What participants are shown. Families build on this, so it does not need the server extra."""
