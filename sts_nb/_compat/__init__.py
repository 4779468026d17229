"""What only readers' copies of earlier releases' chapters import.

Each folder here is on the `__path__` of the package of its name, so the old imports find it.
"""
