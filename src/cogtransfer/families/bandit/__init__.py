"""The feature bandit of Malloy, Du, Fang & Gonzalez."""
