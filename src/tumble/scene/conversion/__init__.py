"""From a description to a scene (`building`) and back (`describing`), for any file format."""
