"""The browser debugger and run recordings. Only the modules that draw need viser."""
