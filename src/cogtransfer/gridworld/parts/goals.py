from cogtransfer.families.gridworld.parts.goals import *
