"""The default error rates, apart from all else so that the command's help can show them at no cost."""

DEFAULT_FMR = 1e-4
"""The chance that a stranger matches."""
DEFAULT_FPIR = 1e-3
"""The chance that a search gives a stranger a name."""
