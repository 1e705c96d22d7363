"""Chooses uniformly: the level of chance, to draw beside every other model."""

from cogtransfer.core.choosing import guesser

model = guesser("bandit")
