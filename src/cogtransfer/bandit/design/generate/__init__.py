"""Draw one participant's trials, in compiled code. episode.py calls the other files in turn.

All draws come from one random stream. Adding or reordering a draw therefore changes the trials that
a seed gives, which stored studies rely on.
"""
