"""Stand-ins for the search APIs that agents call, one module each."""
