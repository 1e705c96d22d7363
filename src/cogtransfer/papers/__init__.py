"""The two papers: their designs, their published figures and their reproductions."""
