"""What the adapters of Panda3D and of Ursina, which is built on it, share.

A world holds the framework's own coordinates. The laws of motion read the same in a mirror, so even
Ursina's left-handed ones need no conversion: only the winding of triangles and Euler angles differ.
"""
