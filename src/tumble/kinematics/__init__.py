"""The mathematics of motion: closed-form solutions, aiming, prediction and measurement."""

from tumble.kinematics.aiming import aim
from tumble.kinematics.drag import linear_drag, quadratic_drag, terminal_velocity
from tumble.kinematics.frames import Frame, closest_approach
from tumble.kinematics.numerical import integrate
from tumble.kinematics.prediction import predict
from tumble.kinematics.projectile import Projectile
from tumble.kinematics.slopes import slope
from tumble.kinematics.trace import Trace
from tumble.kinematics.uniform import constant_acceleration, constant_angular_acceleration
from tumble.kinematics.values import State, UnreachableError

__all__ = [
    "Frame",
    "Projectile",
    "State",
    "Trace",
    "UnreachableError",
    "aim",
    "closest_approach",
    "constant_acceleration",
    "constant_angular_acceleration",
    "integrate",
    "linear_drag",
    "predict",
    "quadratic_drag",
    "slope",
    "terminal_velocity",
]
