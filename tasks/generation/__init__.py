"""Make tasks from the graph of any snapshot."""
