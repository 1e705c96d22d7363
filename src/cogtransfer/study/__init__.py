"""What a study of any task family has."""
