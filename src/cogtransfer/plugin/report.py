"""What a family's sections of a report are made from. Import it inside `draw`, as it is slow."""

from cogtransfer.report.figures import forest_figure, listing
from cogtransfer.report.page import Picture, Section
from cogtransfer.report.style import panels

__all__ = ["Picture", "Section", "forest_figure", "listing", "panels"]
