from cogtransfer.families.gridworld.parts.clusters import *
