from cogtransfer.families.gridworld.parts.parameters import *
