"""A scene or a bare world, as the window runs it."""

from collections.abc import Callable

from tumble.errors import RemovedError
from tumble.physics import SoftBody, Vector3
from tumble.physics.body import AnyBody, BodyBase
from tumble.physics.world import AnyWorld, WorldBase
from tumble.rendering import FrameExtractor, RenderFrame
from tumble.scene import GameObject, Scene
from tumble.scene.keys import ANALOGUE_KEYS, checked_key
from tumble.scene.shown_world import main_world
from tumble.scene.values import as_vector

Leader = Callable[[], Vector3 | None]


class Game:
    def __init__(self, subject: Scene | AnyWorld, quit_key: str | None = None) -> None:
        if not isinstance(subject, Scene | WorldBase):
            raise TypeError(f"subject must be a Scene, a World or a World2D, got {subject!r}")
        self._run(subject)
        self._leader: GameObject | None = None
        self.quit_key = None if quit_key is None else checked_key(quit_key)
        if self.quit_key in ANALOGUE_KEYS:
            raise ValueError(f"quit_key cannot be a trigger or a direction, got {quit_key!r}")
        self.is_paused = False

    def _run(self, subject: Scene | AnyWorld) -> None:
        self.subject = subject
        # Beside a bare world, an empty scene holds the input and draws nothing.
        self.scene = subject if isinstance(subject, Scene) else Scene()
        self.world = main_world(self.worlds)
        self._extractor = FrameExtractor(subject, hulls=False)

    def switch_to(self, scene: Scene) -> Leader | None:
        """Go on with another scene. Returns the leader there, which has the last one's path."""
        self._run(scene)
        try:
            return self.followed(self._leader and scene.find(f"/{self._leader.path}"))
        except KeyError:
            return None

    @property
    def worlds(self) -> list[AnyWorld]:
        return self.subject._worlds if isinstance(self.subject, Scene) else [self.subject]

    def frames(self) -> tuple[RenderFrame, ...]:
        return self._extractor.extract_all()

    def run_frame(self, elapsed: float) -> None:
        if self.is_paused:
            return
        if isinstance(self.subject, Scene):
            self.subject.run_frame(elapsed)
        else:
            self.subject.advance(min(elapsed, self.scene.time.maximum_delta_time))

    def toggle_pause(self) -> None:
        self.is_paused = not self.is_paused

    def step_once(self) -> None:
        self.is_paused = False
        self.run_frame(self.world.fixed_delta_time)
        self.is_paused = True

    def followed(self, leader: GameObject | AnyBody | SoftBody | None) -> Leader | None:
        """A function that tells where the leader is shown, or None once it is gone."""
        if leader is None:
            return None
        if not isinstance(leader, GameObject | BodyBase | SoftBody):
            raise TypeError(
                f"follow must be a GameObject, a rigidbody or a soft body, got {leader!r}"
            )
        if (leader.scene.world if isinstance(leader, GameObject) else leader._world) not in (
            self.worlds
        ):
            raise ValueError(f"follow belongs to another scene or world: {leader!r}")
        self._leader = leader if isinstance(leader, GameObject) else leader.game_object

        def place() -> Vector3 | None:
            try:
                if isinstance(leader, GameObject):
                    # A soft body does not carry its object along.
                    soft = None if leader.transform._body() else leader.soft_body
                    return _middle(soft) if soft else leader.transform.position
                if isinstance(leader, SoftBody):
                    return _middle(leader)
                return as_vector(leader.render_position, "follow")
            except RemovedError:
                return None

        return place


def _middle(body: SoftBody) -> Vector3:
    return as_vector(body.render_positions.mean(axis=0), "follow")
