"""The Markov chain: the group model, its moves and proposals, and their tuning."""
