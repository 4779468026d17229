"""Imported as `sts_nb.models.…`."""
