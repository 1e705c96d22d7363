"""Turn what a lab's software saved into one of our tables."""
