"""glTF 2.0, with the Khronos and OMI physics extensions."""
