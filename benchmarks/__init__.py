"""Findling beside its peers, measured in one run. README.md gives the method."""
