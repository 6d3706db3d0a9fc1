"""The command: arguments and files in, text out. It holds no mathematics."""
