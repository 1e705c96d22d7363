"""Malloy et al.'s bandits: their simulations and claims, under each reading of their text."""
