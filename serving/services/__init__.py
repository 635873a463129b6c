"""What answers a request: the router, and what the vendors' stand-ins share."""
