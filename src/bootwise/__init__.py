"""How sure is this? Bootstrap errors and intervals for any statistic."""

__version__ = "0.1.0"
