"""A scene as plain data: what every file format is read into and written from.

Everything here follows Tumble's own conventions, so that only a format's reader knows that
format's: right-handed, metres, kilograms, degrees for angles, rad/s for rates, full sizes, and
`inf` for "no limit". A field means what the engine's property of the same name does.

These structs are also the `.tumble.json` format. A new field needs a default; to rename or remove
one, or to change a default, needs a new version of that format.
"""

# Everything is re-exported, so that readers and writers can write `d.Box` and `d.HingeJoint`.
# ruff: noqa: F403
from tumble.scene.description.bodies import *
from tumble.scene.description.joints import *
from tumble.scene.description.kits import *
from tumble.scene.description.running import *
from tumble.scene.description.scene import *
from tumble.scene.description.scripts import *
from tumble.scene.description.shapes import *
from tumble.scene.description.soft_bodies import *
from tumble.scene.description.values import *
