from cogtransfer.families.gridworld.parts.candidates import *
