"""Stillweb's speed and size beside its peers. Run it as `python benchmarks/speed_table.py`."""
