"""Reading and writing tables, designs and results."""
