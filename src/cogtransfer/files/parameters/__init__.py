"""Tables of each participant's model and parameters, such as fits.csv."""
