"""Each engine's world for a scene. A peer's keywords default to that peer's own settings."""

from functools import partial
from typing import Any

import numpy as np

from harness import model as m
from harness.soft.model import FRICTION, Scene

# Rapier's searches for tangles, which cost time.
RECOVERY = (
    "inverted_cell_detection",
    "self_crossing_detection",
    "cross_body_detection",
    "overlap_constraints",
)


def add_to_tumble(world: Any, recipe: dict[str, Any]) -> Any:
    import tumble
    from harness.adapters.tumble import solid

    keywords = recipe | {"material": tumble.PhysicsMaterial(friction=FRICTION)}
    if "shape" in keywords:
        return world.add_soft_body(solid(keywords.pop("shape")), **keywords)
    return world.add_cloth(**keywords)


class Tumble:
    def __init__(self, scene: Scene, threads: int) -> None:
        import tumble
        from harness.adapters.tumble import solid

        world = tumble.World(
            gravity=(0, -m.GRAVITY, 0),
            fixed_delta_time=m.DT,
            threads=threads,
            allow_sleep=False,
            air_density=0,
        )
        material = tumble.PhysicsMaterial(friction=FRICTION)
        for body in scene.fixed:
            world.add_collider(solid(body.shape), position=body.position, material=material)
        self.bodies = [add_to_tumble(world, body.recipe) for body in scene.bodies]
        self.step = world.step

    def positions(self) -> list[m.Array]:
        return [body.positions for body in self.bodies]


class Rapier:
    def __init__(
        self,
        scene: Scene,
        threads: int,
        substeps: int = 4,
        extra_substeps: int = 4,
        extra_iterations: int = 3,
        relaxations: int = 1,
        edges: tuple[float, float] = (30, 1),  # Hz, and a damping ratio.
        cells: str = "VOLUME",
        radius: float = 0.01,  # m, of a vertex.
        recovery: bool = True,
    ) -> None:
        import rapier3d as rapier

        from harness.adapters.rapier import outlines

        self.world = world = rapier.PhysicsWorld(gravity=(0, -m.GRAVITY, 0))
        world.set_num_threads(threads)
        parameters = world.integration_parameters
        parameters.dt = m.DT
        parameters.num_solver_iterations = substeps
        parameters.num_internal_stabilization_iterations = relaxations
        parameters.soft_bodies.max_extra_substeps = extra_substeps
        if not recovery:
            for name in RECOVERY:
                setattr(parameters.soft_bodies.recovery, name, False)
        for body in scene.fixed:
            place = rapier.RigidBody.fixed().position((body.position, body.rotation))
            world.add_body(place, [outlines(body.shape)[0].friction(FRICTION)])
        self.handles = []
        for soft in scene.bodies:
            plan = rapier.SoftBodyBuilder(soft.points.astype("f4")).masses(soft.masses.tolist())
            plan = plan.surface(soft.surface.astype("u4"))
            material = rapier.SoftBodyMaterial(edge_softness=rapier.SpringCoefficients(*edges))
            if soft.is_solid:
                material.young_modulus = soft.recipe["stretch_stiffness"]
                material.poisson_ratio = soft.recipe["poisson_ratio"]
                material.volume_softness = material.edge_softness
                plan = plan.cells(soft.elements.astype("u4"))
                plan = plan.cell_model(getattr(rapier.SoftBodyCellModel, cells))
            else:  # Springs across each edge, which is how its own cloth bends.
                plan = plan.bend_edges(plan.surface_dihedrals()[:, 2:].copy())
            if not soft.is_solid or cells == "VOLUME":
                plan = plan.edges(soft.edges().astype("u4"))
            plan = plan.material(material).particle_radius(radius)
            plan = plan.surface_collider(rapier.Collider.ball(1).friction(FRICTION))
            plan = plan.additional_pgs_iterations(extra_iterations).can_sleep(False)
            self.handles.append(world.add_soft_body(plan))
        self.step = world.step

    def positions(self) -> list[m.Array]:
        return [self.world.soft_bodies[handle].particle_positions for handle in self.handles]


class Jolt:
    def __init__(
        self,
        scene: Scene,
        threads: int,
        substeps: int = 10,
        compliance: float = 0,  # m/N
    ) -> None:
        import culverin

        from harness.adapters.jolt import World

        self.world = world = World(m.Scene(3, scene.fixed), threads).world
        self.handles = []
        for soft in scene.bodies:
            plan = culverin.SoftBodySharedSettings()
            plan.add_vertices(soft.points.astype("f4"), (1 / soft.masses).astype("f4"))
            plan.add_faces(soft.surface.astype("u4"))
            plan.create_constraints(compliance)
            plan.optimize()
            handle = world.create_soft_body(
                plan,
                (0, 0, 0),
                (0, 0, 0, 1),
                vertex_radius=soft.thickness / 2,
                linear_damping=0,
                num_iterations=substeps,
                friction=FRICTION,
            )
            self.handles.append(handle)
        world.step(0)
        self.step = partial(world.step, m.DT)

    def positions(self) -> list[m.Array]:
        """It also wakes each body, as the binding cannot switch sleep off."""
        for handle in self.handles:
            self.world.activate(handle)
        views = map(self.world.get_soft_body_vertices, self.handles)
        return [np.asarray(view).reshape(-1, 4)[:, :3] for view in views]


WORLDS = {"tumble": Tumble, "rapier": Rapier, "jolt": Jolt}
