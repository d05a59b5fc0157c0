"""Both sides of the eRisk protocol."""
