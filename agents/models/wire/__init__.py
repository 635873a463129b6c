"""The two protocols that servers speak, each through its makers' client library."""
