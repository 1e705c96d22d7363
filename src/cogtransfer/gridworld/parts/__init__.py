"""The parts that grid-world agents are made from, for your own agents too."""
