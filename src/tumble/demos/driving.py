"""The scripts of the vehicle demos."""

from collections.abc import Callable

from tumble.kits import Vehicle
from tumble.physics import Interpolation
from tumble.scene import Behaviour, Scene


class Pedals(Behaviour):
    """Leaves the driving to `unattended` until a key is first pressed."""

    is_played = False

    def controls(self, unattended: tuple[float, float]) -> tuple[float, float, bool]:
        """Returns the vertical and horizontal inputs, and whether to brake."""
        keys = self.input.get_axis("Vertical"), self.input.get_axis("Horizontal")
        brakes = self.input.get_button("Jump")
        self.is_played = self.is_played or any(keys) or brakes
        return (*(keys if self.is_played else unattended), brakes)


class Driver(Pedals):
    def __init__(self, unattended: Callable[[Vehicle, float], tuple[float, float]]) -> None:
        self.unattended = unattended  # Gives the throttle and steering for a time.

    def fixed_update(self) -> None:
        vehicle = self.game_object.vehicle
        throttle, steer, brakes = self.controls(self.unattended(vehicle, self.time.fixed_time))
        is_stopping = brakes or throttle * vehicle.speed < -1
        vehicle.throttle, vehicle.brake = (0, 1) if is_stopping else (throttle, 0)
        turn = 3 * self.time.fixed_delta_time  # Keys are all or nothing; a steering wheel is not.
        vehicle.steer += max(-turn, min(steer - vehicle.steer, turn))

    def update(self) -> None:
        self.scene.draw.text("Arrows or WASD drive, space brakes")
        self.scene.draw.text(f"{3.6 * abs(self.game_object.vehicle.speed):.0f} km/h")


def show(scene: Scene, vehicle: Vehicle, driver: Driver, *colors: str) -> None:
    """Gives each of a vehicle's bodies an object in these colours, and attaches the driver."""
    for index, body in enumerate(vehicle.bodies):
        body.interpolation = Interpolation.INTERPOLATE
        scene.create(body.name, color=colors[index % len(colors)]).adopt_rigidbody(body)
    vehicle.body.game_object.add_behaviour(driver)
