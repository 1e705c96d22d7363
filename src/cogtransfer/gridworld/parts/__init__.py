"""The parts that grid-world agents are made from, under the path that users import."""
