"""Training against a frozen web: trajectories, rewards, and thin layers over TRL."""
