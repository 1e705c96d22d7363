"""Chooses uniformly: the level of chance, to draw beside every other model."""

from cogtransfer.core.choice_rules import guesser

model = guesser("bandit")
