from cogtransfer.families.gridworld.parts.alone import *
