"""Read each kind of file that a lab's software saves, as records of text."""
