from cogtransfer.families.gridworld.parts.partitions import *
