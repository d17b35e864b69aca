#include "dynamics/colliders.h"

#include "base/instantiate.h"
#include "dynamics/bodies.h"
#include "dynamics/contacts.h"
#include "dynamics/filtering.h"
#include "dynamics/mass.h"
#include "dynamics/proxies.h"
#include "dynamics/sleep.h"

namespace tumble {
namespace {

template <int N>
void set_listens(State<N>& world, Collider<N>& collider, std::uint8_t listens) {
    constexpr std::uint8_t stay = event_bit(false, Phase::stay) | event_bit(true, Phase::stay);
    world.listener_count += bool(listens) - bool(collider.listens);
    world.stay_listener_count += bool(listens & stay) - bool(collider.listens & stay);
    collider.listens = listens;
}

template <int N>
void join_body(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    Body<N>& body = world.bodies[collider.body];
    collider.body_id = body.id;
    collider.next = none;
    collider.has_ignored |= body.has_ignored;
    collider.is_suspended = body.is_suspended;
    if (collider.body != ground) {
        (body.first_collider == none ? body.first_collider : world.collider(body.last_collider).next) = index;
        body.last_collider = index;
    }
    update_listens(world, index);
    collider_changed(world, index);
}

// Removes the collider's contacts, and leaves it static and outside the broad phase.
template <int N>
void leave_body(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    const Index owner = collider.body;
    if (owner != ground) finish_edits(world);
    collider.is_suspended = true;
    refilter_contacts(world, index);
    reinsert(world, index);
    collider.is_stale = false;
    world.collider_moves.erase(index);
    if (owner == ground) return;
    Body<N>& body = world.bodies[owner];
    for (const auto& system : world.systems) system->collider_leaving_body(world, index);
    Index before = none;
    for (Index c = body.first_collider; c != index; c = world.collider(c).next) before = c;
    (before == none ? body.first_collider : world.collider(before).next) = collider.next;
    if (body.last_collider == index) body.last_collider = before;
    collider.body = ground;
    body_changed(world, owner);
}

}  // namespace

template <int N>
const Shape<N>* shape_for(const Shape<N>& given, bool is_dynamic) {
    return is_dynamic ? &given.solid() : &given;
}

template <int N>
void finish_edits(World<N>& world) {
    if (world.edited_body == none) return;
    const Index body = std::exchange(world.edited_body, none);
    update_mass(world, body);
    world.colliders_of(body, [&](Index c) { world.space.broad_phase.remove(c); });
}

template <int N>
void collider_changed(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    if (collider.body != world.edited_body) finish_edits(world);
    if (collider.body != ground) world.edited_body = collider.body;
    collider.pose = world.bodies[collider.body].pose * collider.local;
    world.collider_moves.erase(index);
    wake(world, collider.body);
    refilter_contacts(world, index);
    collider.body == ground ? reinsert(world, index) : mark_stale(world, collider.body);
}

template <int N>
void update_listens(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    std::uint8_t listens = 0;
    for (const Id id : {collider.id, collider.body_id}) {
        if (const auto found = world.listeners.find(id); found != world.listeners.end())
            listens |= found->second;
    }
    // The narrow phase would skip its resting pairs.
    if (listens & ~collider.listens & pre_solve_bit)
        world.contacts_of(index, [&](Index contact) { invalidate_contact(world, contact); });
    set_listens(world, collider, listens);
}

template <int N>
Index add_collider(World<N>& world, Collider<N> collider, ShapePtr<N> shape, Definition definition) {
    collider.shape = shape_for(*shape, world.is_dynamic(collider.body));
    const Index index = world.space.colliders.add(world.is_new());
    resize_each(world.space.colliders.slots(), world.space.given_shapes, world.collider_definitions);
    world.space.given_shapes[index] = std::move(shape);
    world.collider_definitions[index] = std::move(definition);
    collider.id = ++world.last_id;
    world.trigger_count += collider.is_trigger;
    world.collider(index) = collider;
    join_body(world, index);
    return index;
}

template <int N>
void free_collider(World<N>& world, Index index) {
    Collider<N>& collider = world.collider(index);
    collider.enabled = false;
    refilter_contacts(world, index);
    world.space.broad_phase.remove(index);
    forget_ignored(world, collider.id);
    for (const auto& system : world.systems) system->removing_collider(world, index);
    world.listeners.erase(collider.id);
    world.collider_moves.erase(index);
    set_listens(world, collider, 0);
    world.trigger_count -= collider.is_trigger;
    TUMBLE_ASSERT(collider.first_contact == none);
    world.space.colliders.remove(index);
    world.space.given_shapes[index] = nullptr;
    world.collider_definitions[index] = nullptr;
}

template <int N>
void remove_collider(World<N>& world, Index index) {
    leave_body(world, index);
    free_collider(world, index);
}

template <int N>
void move_collider(World<N>& world, Index index, Index body, const Pose<N>& local) {
    const Shape<N>* shape = shape_for(*world.space.given_shapes[index], world.is_dynamic(body));
    leave_body(world, index);
    Collider<N>& collider = world.collider(index);
    collider.body = body;
    collider.local = local;
    collider.shape = shape;
    join_body(world, index);
}

template <int N>
void change_collider_setting(World<N>& world, Index index, const Setting& setting, const double* numbers) {
    Collider<N>& collider = world.collider(index);
    world.trigger_count -= collider.is_trigger;
    setting.write(&collider, numbers);
    world.trigger_count += collider.is_trigger;
    setting.effect == Setting::changes_pairs ? collider_changed(world, index)
                                             : refilter_contacts(world, index);
}

TUMBLE_INSTANTIATE(shape_for, finish_edits, collider_changed, update_listens, add_collider, free_collider,
                   remove_collider, move_collider, change_collider_setting);

}  // namespace tumble
