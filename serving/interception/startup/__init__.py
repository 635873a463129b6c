"""This folder goes on PYTHONPATH, so that every Python that a command starts runs its `sitecustomize`."""
