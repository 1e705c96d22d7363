"""Simulating and replaying many participants, on this machine's cores or on a cluster."""
