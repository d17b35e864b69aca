"""Makes random calls on a world and all that hangs on it, and checks what must hold after each."""

import collections
import contextlib
import copy
import enum
import random
import traceback
from concurrent.futures import Future

import everything
import numpy as np
from dimensions import DIMENSIONS
from hardening import bad_values as bad
from hardening.good_values import Values, joint_kinds, shape_kinds
from hardening.members import Member, members
from views import things_in, view

import tumble as t
from tumble.physics.observers import Observer
from tumble.physics.world import WorldBase

REFUSALS = ValueError, TypeError, t.TumbleError, bad.Planted
SETTINGS = (
    *(t.PhysicsMaterial, t.Motor, t.Drive, t.Spring, t.Axis, t.AreaEffector, t.PointEffector),
    *(t.BuoyancyEffector, t.Engine, t.Gearbox, t.Suspension, t.Tyre, t.ConstantForce),
    t.Passive,
)
# These have calls of their own below, or take seconds.
LEFT_OUT = "restore", "submit", "from_bytes", "decompose"
MOST_BODIES, MOST_SOFT_BODIES = 40, 3


class Driver(Observer):
    def __init__(self, dim, seed, in_scene=False, accepted=None):
        self.dim, self.rng = dim, random.Random(seed)
        self.accepted = collections.Counter() if accepted is None else accepted
        self.scene = t.Scene(units_per_metre=1) if in_scene else None
        self.world = dim.world(threads=1)
        if in_scene:
            self.world = self.scene.world if dim.n == 3 else self.scene.world2d
        self.results = collections.defaultdict(lambda: collections.deque(maxlen=3))  # By class.
        self.uses = collections.Counter()
        self.batched, self.saved, self.log = {}, [], []
        self.owed_an_exit, self.time = set(), 0
        self.depth = self.meddlers = self.interruptions = self.reactions_left = 0
        self.strangers = [thing for other in DIMENSIONS.values() for thing in _strangers(other)]
        react = self.react = lambda *a: self._react(*a)  # A plain function is never deep-copied.
        hooks = "fixed_update", "update", "on_collision_enter", "on_trigger_exit", "on_destroy"
        self.script = type("Script", (t.Behaviour,), dict.fromkeys(hooks, react))
        self._furnish()

    def _furnish(self):
        dim, world = self.dim, self.world
        dim.floor(world, self.rng.choice(dim.ground_kinds)).on_collision_enter(self.react)
        dim.fix(world, dim.cube(2), 0, 1, is_trigger=True).on_trigger_exit(self.react)
        for i in range(5):
            shape, place = (
                dim.convex(self.rng.choice(dim.convex_kinds)),
                dim.vec(i / 2 - 1, 0.5 + i),
            )
            if self.scene:
                thing = self.scene.create("Ann", position=(*place, 0)[:3], tag="Bo")
                thing.add_collider(shape), thing.add_rigidbody()
                if i < 2:
                    thing.add_behaviour(self.script())
            else:
                world.add_rigidbody(shape, position=place).on_collision_exit(self.react)
        world.rigidbodies[0].on_pre_solve(self.react)
        rope = world.add_rope(np.linspace(dim.vec(-1, 1.5), dim.vec(1, 1.5), 4), tear_strain=0.01)
        rope.pin([0, -1])
        rope.on_tear(self.react), rope.on_collision_exit(self.react)
        for body in world.rigidbodies[-2:]:
            everything.hinge(dim, body, motor=t.Motor(1, 5), drive=t.Drive(0, 1))

    # Choosing.

    def subjects(self):
        found = [self.world, *things_in(self.world)]
        if self.scene:
            objects = self.scene.objects
            found += [self.scene, *objects, *(thing.transform for thing in objects)]
        return found + [thing for some in self.results.values() for thing in some]

    def some(self, kinds, among=None):
        found = [thing for thing in among or self.subjects() if isinstance(thing, kinds)]
        return self.rng.choice(found) if found else None

    def remember(self, result):
        if type(result) in (tuple, list):
            for item in result[:3]:
                self.remember(item)
        elif isinstance(result, Future):
            self.attempt("result", result.result)
        elif isinstance(result, WorldBase):
            if result is not self.world:
                t._core.validate(result)
        elif type(result).__module__.startswith("tumble") and not isinstance(result, enum.Enum):
            self.results[type(result)].append(result)
            if isinstance(result, t.WorldBatch):
                self.batched[id(result)] = things_in(self.world)

    def spoiled(self, name, value, subject):
        """The value, and the errors that it may cause besides the usual ones."""
        rng, way = self.rng, self.rng.randrange(10)
        if way < 3 and name != "elapsed":  # That would rightly take billions of steps.
            number = rng.choice(bad.EXTREME)
            if way == 0:
                return bad.scaled(value, number), ()
            return bad.with_one_changed(value, lambda _: number, rng), ()
        if way < 5:
            return bad.with_one_changed(value, lambda _: rng.choice(bad.NOT_FINITE), rng), ()
        if way == 5:
            return rng.choice(bad.WRONG), ()
        if way == 6:
            gone = [x for x in self.subjects() if getattr(x, "is_removed", False)]
            alike = [x for x in (*gone, *self.strangers) if type(x) is type(value)]
            return rng.choice(alike if alike and rng.random() < 0.7 else self.strangers), ()
        if way == 7:  # Python's own error for a missing attribute.
            return bad.blank(value, rng), (AttributeError,)
        return bad.meddling(value, lambda: self._meddle(subject), rng), ()

    # Doing.

    def attempt(self, name, function, args=(), keywords=None, *, subject=None, spoil=False):
        """Returns whether the call was accepted, and its result."""
        args, keywords, allowed = list(args), dict(keywords or {}), ()
        places = [(args, i) for i in range(len(args))] + [(keywords, key) for key in keywords]
        if spoil and places:
            holder, key = self.rng.choice(places)
            holder[key], allowed = self.spoiled(key, holder[key], subject)
        self.log.append((self.depth, type(subject).__name__, name, args, keywords))
        self.tally()
        is_batch = isinstance(getattr(subject, "_batch", subject), t.WorldBatch)
        has_indices = isinstance(subject, t.SoftBody) or "pinned" in keywords
        look_ups = [IndexError] * (is_batch or has_indices) + [KeyError] * name.startswith("find")
        before, interruptions = self._state(subject, spoil), self.interruptions
        try:
            result = function(*args, **keywords)
        except (*REFUSALS, *allowed, *look_ups) as error:
            assert str(error), "the error names no cause"
            # A write that what is below cannot follow counts as a teleport, as docs/limits.md says.
            calls = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
            is_undone = "_refit" in calls or "all below it" in str(error)
            if interruptions == self.interruptions and not is_undone:
                assert not (changes := self._state(subject, spoil).items() ^ before.items()), (
                    f"a change came with {error!r}: {changes}"
                )
            return False, None
        finally:
            self.tally()
        self.remember(result)
        return True, result

    def _state(self, subject, in_full):
        state = {"hash": self.world.state_hash(), "count": len(self.world.colliders)}
        if in_full and len(self.log) % 4 == 0:  # It takes as long as twenty calls.
            state |= {key: repr(value) for key, value in view(self.world).items()}
        if in_full and isinstance(batch := getattr(subject, "_batch", subject), t.WorldBatch):
            state["batch"] = batch.world(0).state_hash()
        return state

    def use(self, subject, member, spoil):
        values = Values(self, subject, member.name)
        if member.name in (
            "advance",
            "run_frame",
        ):  # Or the events of all steps but one are missed.
            self.world._observers.add(self)
        if member.use == "call":
            function = getattr(subject, member.name)
            given = values.arguments(function)
            is_done, _ = self.attempt(member.name, function, *given, subject=subject, spoil=spoil)
        else:
            is_done, now = self.attempt(member.name, lambda: getattr(subject, member.name))
        if member.use == "set":
            is_done, _ = self.attempt(
                member.name,
                lambda value: setattr(subject, member.name, value),
                [values.good(member.name, now)],
                subject=subject,
                spoil=spoil,
            )
        self.accepted[type(subject).__name__, member.name] += is_done

    def use_any(self, spoil):
        by_kind = collections.defaultdict(list)
        for subject in self.subjects():
            by_kind[type(subject)].append(subject)
        choices = [(kind, m) for kind in by_kind for m in members(kind) if m.name not in LEFT_OUT]
        # Of a few, the least used; a bad value is wasted on one that can only be read.
        kind, member = min(
            self.rng.sample(choices, 3),
            key=lambda c: (c[1].use == "get" and spoil, self.uses[c]),
        )
        self.uses[kind, member] += 1
        self.use(self.rng.choice(by_kind[kind]), member, spoil)

    def create(self, spoil):
        rng, n = self.rng, self.dim.n
        kits = [t.CharacterController if n == 3 else t.CharacterController2D, t.GroundCheck]
        if n == 3:
            kits += [t.Vehicle, t.Ragdoll, rng.choice((t.Ragdoll.humanoid, t.Vehicle.car))]
            kits += [rng.choice((t.Vehicle.tank, t.Vehicle.train, t.Vehicle.carriage))]
        views = [t.WorldBatch, t.Articulation]
        values = [*SETTINGS, *shape_kinds(n), self.dim.World, t.Scene]
        maker = rng.choice(rng.choice((kits, kits, joint_kinds(n), joint_kinds(n), views, values)))
        given = Values(self, getattr(maker, "__self__", maker), maker.__name__).arguments(maker)
        is_done, made = self.attempt(maker.__name__, maker, *given, spoil=spoil)
        self.accepted[maker.__name__, "new"] += is_done
        if isinstance(made, t.Joint):
            self.attempt("add_joint", self.world.add_joint, [made], subject=made)
        elif isinstance(made, t.Scene):
            del self.results[t.Scene]

    def edit(self, spoil):
        """The calls that change most, which would be rare among all."""
        names = "add_rigidbody", "add_collider", "remove", "remove", "ignore_collision", "group"
        names += (self.rng.choice(("add_rope", "add_cloth", "add_soft_body")),)
        if self.scene and self.rng.random() < 0.3:
            self.use(self.scene, Member(self.rng.choice(("instantiate", "destroy")), "call"), spoil)
        else:
            self.use(self.world, Member(self.rng.choice(names), "call"), spoil)

    def step(self, spoil):
        for _ in range(1 if spoil or self.depth else self.rng.randrange(1, 6)):
            self.use(self.scene or self.world, Member("step", "call"), spoil)

    def submit(self, spoil):
        name = self.rng.choice(("raycast", "raycast_batch", "overlap", "shape_cast_batch"))
        query, world = getattr(self.world, name), self.world
        given = Values(self, world, name).arguments(query)
        # Waited for at once, so that the worker's turn is not a source of chance.
        self.attempt(name, lambda **k: world.submit(query, **k).result(), *given, spoil=spoil)

    def rewind(self, spoil):
        self.tally()
        if not self.saved or self.rng.random() < 0.4:
            if self.meddlers:  # It could hold half of a character whose settings are being read.
                return None
            self.saved.append((self.world.snapshot(), self.owed_an_exit.copy()))
            return self.remember(self.saved[-1][0])
        snapshot, owed = self.rng.choice(self.saved)
        given = snapshot
        if not self.scene and self.rng.random() < 0.3:
            given = t.Snapshot.from_bytes(bytes(snapshot), exact=self.rng.random() < 0.5)

        def restore(snapshot_or_else):
            (self.scene or self.world).restore(snapshot_or_else)
            self.owed_an_exit, self.time = owed.copy(), self.world.time
            assert self.world.state_hash() == snapshot.state_hash(), t.first_difference(
                self.world.copy(), snapshot.to_world()
            )

        self.attempt("restore", restore, [given], spoil=spoil)

    def move_to_a_copy(self, _):
        if self.scene or self.depth:
            return
        old = self.world
        self.log.append((0, "World", "copy", (), {}))
        ways = (
            copy.copy,
            copy.deepcopy,
            lambda w: t.Snapshot.from_bytes(bytes(w.snapshot())).to_world(),
        )
        self.world = self.rng.choice(ways)(old)
        assert self.world.state_hash() == old.state_hash()
        self.strangers[-3:] = things_in(old)[-3:] or self.strangers[-3:]
        self.results.clear(), self.saved.clear()
        for collider in self.world.colliders[:3]:
            collider.on_collision_enter(self.react), collider.on_trigger_exit(self.react)

    def do(self, action):
        """One of the methods above, a third of the time with a bad value."""
        self.reactions_left = 3
        if self.rng.random() < 0.5 or action == "use_any":  # A watched step goes another way.
            self.world._observers.add(self)
        try:
            getattr(self, action)(self.rng.random() < 1 / 3)
        finally:
            self.world._observers.remove(self)
        while len(self.world.rigidbodies) > MOST_BODIES:
            self.reactions_left = 0
            self.world.remove(self.rng.choice(self.world.rigidbodies))
        for body in self.world.soft_bodies[:-MOST_SOFT_BODIES]:
            self.world.remove(body)

    # Interrupting.

    def _nested(self, work):
        self.interruptions += 1
        self.depth += 1
        try:
            work()
        except REFUSALS as error:  # The outer call must not be able to pass it off as its own.
            raise AssertionError("a nested call failed") from error
        finally:
            self.depth -= 1

    def _use_within_step(self, contact):
        """Nothing can be checked until the step is over, and most calls are refused."""
        self.interruptions += 1
        subject = self.rng.choice((contact, self.rng.choice(self.subjects())))
        with contextlib.suppress(*REFUSALS, LookupError):
            member = self.rng.choice([m for m in members(type(subject)) if m.name not in LEFT_OUT])
            values, found = Values(self, subject, member.name), getattr(subject, member.name)
            if member.use == "set":
                setattr(subject, member.name, values.good(member.name, found))
            elif member.use == "call":
                args, keywords = values.arguments(found)
                found(*args, **keywords)

    def _react(self, *news):
        if self.reactions_left <= 0:
            return None
        self.reactions_left -= 1
        if news and isinstance(news[-1], t.Contact):
            return self._use_within_step(news[-1])
        action = self.rng.choice(("use_any", "use_any", "edit", "edit", "create", "step", "rewind"))
        self._nested(lambda: getattr(self, action)(self.rng.random() < 0.2))
        if self.rng.random() < 0.1:
            raise bad.Planted("from a callback")
        return None

    def _meddle(self, subject):
        def grow():  # Enough to move the core's tables.
            self.world.remove(
                self.world.add_rigidbodies(self.dim.cube(), np.zeros((70, self.dim.n)))
            )

        def remove():
            near = [getattr(subject, name, None) for name in ("_a", "_body", "_vehicle")]
            victims = [x for x in (subject, *near) if x is not None] or self.world.rigidbodies
            self.attempt("remove", self.world.remove, [self.rng.choice(victims or [None])])

        way = self.rng.randrange(7)
        if way == 6:
            raise bad.Planted("from a value")
        self.log.append((self.depth, "value", "meddles", (way,), {}))
        others = self.step, self.rewind, self.edit
        self.meddlers += 1
        try:
            self._nested((remove, remove, grow)[way] if way < 3 else lambda: others[way - 3](False))
        finally:
            self.meddlers -= 1

    # Checking.

    def after_step(self, _):
        self.tally()

    def tally(self):
        """Takes in the last step's events, if it has not yet."""
        if self.world.time == self.time:
            return
        self.time = self.world.time
        for event in (*self.world.trigger_events(), *self.world.collision_events()):
            pair = type(event), frozenset((event.collider.id, event.this_collider.id))
            assert (pair in self.owed_an_exit) == (event.phase is not t.Phase.ENTER), event
            (self.owed_an_exit.remove if event.phase is t.Phase.EXIT else self.owed_an_exit.add)(
                pair
            )

    def check(self):
        world = self.world
        t._core.validate(world)
        bodies, stats = world.rigidbodies, world.stats
        assert (stats.bodies, stats.colliders) == (len(bodies), len(world.colliders))
        assert not any(thing.is_removed for thing in (*bodies, *world.colliders, *world.joints))
        assert {c for body in bodies for c in body.colliders} == {
            collider for collider in world.colliders if collider.rigidbody
        }
        assert {joint for body in bodies for joint in body.joints} == set(world.joints)
        group = world.group(bodies)
        assert np.isfinite(group.positions).all() and np.isfinite(group.rotations).all()
        assert all(np.isfinite(body.positions).all() for body in world.soft_bodies)

    def finish(self):
        self.reactions_left = 0
        for kind in ("rigidbodies", "soft_bodies", "colliders"):
            for thing in getattr(self.world, kind):
                self.world.remove(thing)
        self.world.step()
        self.tally()
        assert not self.owed_an_exit

    def story(self, lines=12):
        def shown(value):
            try:
                return repr(value)[:150]
            except Exception:
                return f"<blank {type(value).__name__}>"

        return "\n".join(
            f"{'  ' * depth}{kind}.{name}("
            + ", ".join([*map(shown, args), *(f"{k}={shown(v)}" for k, v in keywords.items())])
            + ")"
            for depth, kind, name, args, keywords in self.log[-lines:]
        )


def _strangers(dim):
    world = dim.world()
    body = dim.add(world, dim.cube())
    rope = world.add_rope([dim.vec(0, 0), dim.vec(1, 0)])
    return world, rope, body, body.colliders[0], everything.hinge(dim, body), world.snapshot()
