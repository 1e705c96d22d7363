from cogtransfer.families.gridworld.parts.beliefs import *
