"""Imported as `sts_nb.publish.…`."""
