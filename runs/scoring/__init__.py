"""From episodes to scores."""
