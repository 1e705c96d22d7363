"""The Methods of each command's report, as paragraphs by heading. None of it needs Matplotlib."""
