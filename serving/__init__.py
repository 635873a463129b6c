"""The server and its stand-ins for search APIs, interception, MCP and the pytest plugin.

pytest imports this package in every test run of its users, so it imports nothing.
"""
