#include "dynamics/pre_solve.h"

#include "base/instantiate.h"
#include "dynamics/contacts.h"
#include "dynamics/workspace.h"

namespace tumble {

template <int N>
const PreSolveAnswer<N>& ask_pre_solve(World<N>& world, Index a, Index b, const Manifold<N>& manifold,
                                       PreSolve<N> question, bool is_for_impact) {
    const ContactHead<N>& head = manifold.head;
    question.a = world.collider(a).id;
    question.b = world.collider(b).id;
    question.rules = {true, head.static_friction, head.dynamic_friction, manifold.extras.bounciness,
                      head.surface_velocity};
    world.pre_solve(question);
    return world.pre_solve_answers[pair_key(a, b)] = {question.rules, a, is_for_impact};
}

template <int N>
void apply_pre_solve(const World<N>& world, Index a, Index b, Manifold<N>& manifold) {
    const PreSolveAnswer<N>* answer = pre_solve_answer(world, a, b);
    if (!answer) return;
    const ContactRules<N>& rules = answer->rules;
    manifold.head.static_friction = rules.static_friction;
    manifold.head.dynamic_friction = rules.dynamic_friction;
    manifold.head.surface_velocity = answer->a == a ? rules.surface_velocity : -rules.surface_velocity;
    if (manifold.extras.bounciness > 0) manifold.kind &= ~kind::bouncing;
    manifold.extras.bounciness = rules.bounciness;
    if (rules.bounciness > 0) manifold.kind |= kind::bouncing;
}

template <int N>
void run_pre_solve(World<N>& world) {
    for (const Index index : world.workspace->gather(&WorkerOutput<N>::pre_solves)) {
        invalidate_contact(world, index);  // So that the next step starts from the materials, and asks again.
        const Contact<N>& contact = world.contacts[index];
        if (contact.first_manifold == none) continue;
        const Body<N>&a = world.bodies[world.collider(contact.a()).body],
              &b = world.bodies[world.collider(contact.b()).body];
        PreSolve<N> question{};
        world.manifolds_of(contact, [&](Index at) {
            const Manifold<N>& m = world.manifolds[at];
            const Vec<N> normal = as<double>(m.head.normal);
            for (const ContactPoint<N>& p : std::span(m.points, m.count())) {
                const Vec<N> on_b = b.center + as<double>(from_padded<N>(p.arm));
                question.points.push_back({on_b - normal * double(p.separation), normal, p.separation});
            }
        });
        std::ranges::stable_sort(question.points, {}, &Event<N>::Point::separation);
        const Vec<N> deepest = question.points[0].point;
        question.relative_velocity = a.velocity_at(deepest) - b.velocity_at(deepest);
        const Manifold<N>& first = world.manifolds[contact.first_manifold];
        if (!ask_pre_solve(world, contact.a(), contact.b(), first, question, false).rules.is_enabled)
            set_manifolds<N>(world, index, nullptr, 0);
        world.manifolds_of(contact, [&](Index at) {
            Manifold<N> changed = world.manifolds[at];
            apply_pre_solve(world, contact.a(), contact.b(), changed);
            world.graph.changed |= overwrite_manifold(world, world.manifolds[at], changed);
        });
    }
}

TUMBLE_INSTANTIATE(ask_pre_solve, apply_pre_solve, run_pre_solve);

}  // namespace tumble
