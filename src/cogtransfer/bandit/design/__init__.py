"""A bandit's design, from its file to one participant's trials.

sections.py and design_file.py hold the file's fields. conditions.py works them out into a checked
`ConditionTask` for each condition, from which generate/ draws the trials.
"""
