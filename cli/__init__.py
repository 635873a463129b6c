"""The `stillweb` command."""
