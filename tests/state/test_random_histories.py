"""Whatever is done to a world, going back and doing it again gives the same bits."""

import contextlib
import pickle
import warnings

import everything
from hypothesis import given, settings
from hypothesis import strategies as st
from views import events, places_in, view

import tumble

ICY = tumble.PhysicsMaterial(friction=0, bounciness=0.5)


class Editor:
    """Each edit takes two numbers, and chooses its subjects by age, as ids differ between runs."""

    def __init__(self, dim, world):
        self.dim, self.world = dim, world

    def pick(self, things, k):
        if not things:
            raise ValueError("there is none")
        return things[k % len(things)]

    def body(self, k):
        return self.pick(self.world.rigidbodies, k)

    def collider(self, k):
        return self.pick([c for c in self.world.colliders if not self.is_capsule_of_hero(c)], k)

    def is_capsule_of_hero(self, collider):
        return collider.rigidbody and collider.rigidbody._character

    def kit(self, kind, k):
        kits = (getattr(body, kind) for body in self.world.rigidbodies)
        return self.pick([kit for kit in kits if kit and not kit.is_removed], k)

    def place(self, i, k):
        return self.dim.vec(i % 9 / 2 - 2, k % 5 / 2 + 0.5)

    def shape(self, k):
        return self.dim.convex(self.pick(self.dim.convex_kinds, k))

    def do_step(self, i, k):
        for _ in range(1 + i % 12):
            self.world.step(0.01 if k % 7 == 0 else None)

    do_more_steps = do_still_more_steps = do_yet_more_steps = do_step

    def do_add(self, i, k):
        self.world.add_rigidbody(self.shape(i + k), position=self.place(i, k), name=f"new {i}")

    def do_add_static(self, i, k):
        effector = tumble.BuoyancyEffector(2) if k % 2 else None
        place = self.place(i, k)
        self.world.add_collider(
            self.shape(i), position=place, is_trigger=k % 2 == 1, effector=effector
        )

    def do_add_part(self, i, k):
        self.body(i).add_collider(self.shape(k), position=self.dim.vec(0.5, 0.25))

    def do_join(self, i, k):
        kind = everything.joint_class(self.dim, self.pick(("Fixed", "Hinge", "Spring"), i + k))
        self.world.add_joint(kind(self.body(i), self.body(k) if k % 3 else None, break_force=9 * i))

    def do_gear(self, i, k):
        hinges = [joint for joint in self.world.joints if hasattr(joint, "motor")]
        gear = everything.joint_class(self.dim, "Gear")(self.pick(hinges, i), self.pick(hinges, k))
        self.world.add_joint(gear)

    def do_tune_joint(self, i, k):
        joint = self.pick(self.world.joints, i)
        joint.name, joint.enable_collision = f"joint {k}", k % 2 == 0

    def do_remove_body(self, i, k):
        self.world.remove(self.body(i))

    def do_remove_other(self, i, k):
        self.world.remove(self.pick(self.world.joints if k % 2 else self.world.colliders, i))

    def do_teleport(self, i, k):
        self.body(i).position = self.place(k, i)

    def do_push(self, i, k):
        mode = self.pick(list(tumble.ForceMode), k)
        self.body(i).add_force_at_position(self.dim.vec(k % 5 - 2, 3), self.place(i, k), mode)

    def do_carry(self, i, k):
        body = self.body(i)
        body.move_position(body.position + self.dim.vec(0.05, 0))
        body.move_rotation(self.dim.rotation(k % 4))

    def do_set_body(self, i, k):
        settings = {
            "name": f"named {k}",
            "material": ICY,
            "layer": k % 3,
            "is_trigger": k % 2 == 0,
            "is_kinematic": i % 2 == 0,
            "density": 3,
            "mass": 1 + i % 4,
            "drag": 1,
            "center_of_mass": self.dim.vec(0.25, 0),
        }
        setattr(self.body(i), *self.pick(list(settings.items()), k))

    def do_set_collider(self, i, k):
        settings = {
            "name": "part",
            "material": ICY,
            "shape": self.shape(i),
            "enabled": i % 2 == 0,
            "is_trigger": i % 2 == 0,
            "position": self.dim.vec(0, -0.25),
            "one_way": True,
        }
        setattr(self.collider(i), *self.pick(list(settings.items()), k))

    def do_hand_over(self, i, k):
        self.collider(i)._move_to(self.body(k) if k % 3 else None, self.dim.vec(0.5, 0), None)

    def do_ignore(self, i, k):
        self.world.ignore_collision(self.body(i), self.collider(k), (i + k) % 3 > 0)

    def do_sleep(self, i, k):
        for body in self.world.rigidbodies[i % 4 :]:
            body.sleep()

    def do_set_world(self, i, k):
        self.world.gravity = self.dim.vec(0, -1 - i % 12)
        self.world.layer_names[1 + k % 2] = f"layer {k % 2} {i}"
        self.world.ignore_layer_collision(i % 3, 1, k % 2 == 0)

    def do_add_kit(self, i, k):
        if self.dim.n == 3 and k % 2:
            tumble.Vehicle.car(self.world, (i % 5, 0, 4), trailer=i % 2 == 0).throttle = 1
        else:
            kind = tumble.CharacterController if self.dim.n == 3 else tumble.CharacterController2D
            kind(self.world, self.dim.vec(i % 9 - 4, 1.25)).desired_velocity = self.dim.vec(1, 0)

    def do_walk(self, i, k):
        hero = self.kit("_character", i)
        hero.crouch() if k % 2 else hero.stand()
        hero.move(self.dim.vec(0.25, 0))

    def do_tune_vehicle(self, i, k):
        car = self.kit("_vehicle", i)
        self.pick(car.wheels, k).cast, car.axle_lock = "sphere", k % 2
        if k % 4 == 0:
            car.wheels = car.wheels[1:]
        elif k % 4 == 1:
            self.world.remove(car)

    def apply(self, edits, between=lambda: None):
        """What could be seen after each."""
        seen = []
        for name, i, k in edits:
            with contextlib.suppress(ValueError, TypeError), warnings.catch_warnings():
                warnings.simplefilter("ignore", tumble.PhysicsWarning)
                getattr(self, name)(i, k)
            between()
            tumble._core.validate(self.world)
            seen.append((self.world.state_hash(), events(self.world, places_in(self.world))))
        return seen


NAMES = sorted(name for name in vars(Editor) if name.startswith("do_"))
ENDING = [("do_step", 11, 1)] * 2


@st.composite
def edits(draw, count):
    """From a seed, as short lists of small numbers would leave the world all but untouched."""
    rng = draw(st.randoms(use_true_random=True))
    return [(rng.choice(NAMES), rng.randrange(99), rng.randrange(99)) for _ in range(count)]


def start(dim):
    world = dim.world()
    dim.floor(world)
    editor = Editor(dim, world)
    for i in range(8):
        editor.do_add(2 * i, i)
    return editor


@settings(max_examples=25)
@given(
    script=edits(50), detour=edits(12), stops=st.lists(st.integers(0, 49), min_size=2, max_size=3)
)
def test_restores_and_detours_leave_no_trace(dim, script, detour, stops):
    expected = start(dim).apply(script + ENDING)
    editor, saved, done = start(dim), {}, 0
    world = editor.world
    for stop in sorted(stops):
        assert editor.apply(script[done:stop]) == expected[done:stop]
        saved[stop], done = (world.snapshot(), view(world)), stop
        editor.apply(detour)
        world.restore(saved[stop][0])
    for stop in stops:
        world.restore(saved[stop][0])
        assert view(world) == saved[stop][1]
        assert editor.apply(script[stop:] + ENDING) == expected[stop:]


@settings(max_examples=25)
@given(script=edits(60))
def test_watching_never_changes_the_result(dim, script):
    watched = start(dim)
    world = watched.world

    def look():
        everywhere = world.overlap(dim.cube(1e8), dim.vec(0, 0), triggers=True)
        assert everywhere == [collider for collider in world.colliders if collider.enabled]
        for collider in everywhere[-3:]:
            assert collider in world.overlap(dim.cube(0.5), collider.bounds.center, triggers=True)
        world.snapshot()

    assert watched.apply(script + ENDING, look) == start(dim).apply(script + ENDING)


@settings(max_examples=20)
@given(past=edits(35), future=edits(15))
def test_copies_and_bytes_hold_everything(dim, past, future):
    editor = start(dim)
    world = editor.world
    editor.apply(past, lambda: world.raycast(dim.vec(0, 9), dim.vec(0, -1)))
    before, digest, data = view(world), world.state_hash(), world.snapshot().to_bytes()
    twins = [world.copy(), pickle.loads(pickle.dumps(world))]
    expected = editor.apply(future + ENDING)
    world.restore(data)
    for twin in (world, *twins):
        assert view(twin) == before
        assert Editor(dim, twin).apply(future + ENDING) == expected
    world.restore(tumble.Snapshot.from_bytes(data, exact=False))
    assert view(world) == before
    assert world.state_hash() == digest
    editor.apply(future + ENDING)
