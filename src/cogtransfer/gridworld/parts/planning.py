from cogtransfer.families.gridworld.parts.planning import *
