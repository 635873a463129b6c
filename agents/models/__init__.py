"""Where a model runs: in this process, behind an endpoint, or from a script."""
