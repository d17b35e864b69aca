"""The panels of the debugger's page. Their `show` methods and handlers run between steps."""
