"""Score another program's predictions."""
