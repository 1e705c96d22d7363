from cogtransfer.families.gridworld.parts.mappings import *
