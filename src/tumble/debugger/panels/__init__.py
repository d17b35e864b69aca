"""The parts of the debugger's page. Their `show` and their handlers run between steps."""
