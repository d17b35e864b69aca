#include "systems/soft/contact_solver.h"

namespace tumble::soft {

template <int N>
void ContactSolver<N>::begin(const World<N>& world, ContactSet<N>& contacts, std::span<PinRow> pins,
                             RigidModel<N>& model, const VertexPass& pass) {
    world_ = &world;
    contacts_ = &contacts;
    pins_ = pins;
    model_ = &model;
    pass_ = pass;
}

template <int N>
void ContactSolver<N>::sum_loads(std::vector<Load>& loads) const {
    loads.assign(model_->proxies.size(), {});
    if (loads.size() == 1) return;
    for (const ContactRow& row : contacts_->rows) {
        if (row.proxy_mobility == 0 || !bits(row.impulse != 0)) continue;
        loads[row.proxy].impulse += row.impulse;
        loads[row.proxy].mass += row.burden / row.proxy_mobility;
    }
}

template <int N>
void ContactSolver<N>::warm_start() {
    RowSolver solver(pass_, model_->proxies.data());
    for (ContactRow& row : contacts_->rows) solver.warm_start(row);
    for (const PinRow& row : pins_) solver.warm_start(row);
    sum_loads(loads_before_);
    clear_each(impulses_before_, supports_before_);
    if (model_->proxies.size() == 1) return;
    for (const ContactRow& row : contacts_->rows) {
        impulses_before_.push_back(row.impulse);
        for (Index k = 0; k < row.count && row.proxy_mobility > 0; ++k) {
            if (pass_.grip[row.vertices[k]][3] > 0)
                supports_before_.push_back({row.vertices[k], pass_.support[row.vertices[k]]});
        }
    }
}

// The impulses of a blow must not warm start the next substep, whose few rounds could not take them all back.
// They balance each other, so all are taken back alike, towards what they were before.
template <int N>
void ContactSolver<N>::forget_impacts() {
    if (model_->proxies.size() == 1) return;
    sum_loads(loads_after_);
    double kept = 1;
    for (Index i = 1; i < loads_after_.size(); ++i) {
        const double mass = loads_after_[i].mass + world_->bodies[model_->body_of(i)].mass;
        const double growth = length3(loads_after_[i].impulse) - length3(loads_before_[i].impulse);
        const double most = tuning::load_growth * world_->space.metre * mass * pass_.h;
        if (growth > most) kept = min(kept, most / growth);
    }
    if (kept == 1) return;
    const auto blend = [&](Float4 before, Float4 after) { return before + (after - before) * float(kept); };
    for (Index i = 0; i < impulses_before_.size(); ++i)
        contacts_->rows[i].impulse = blend(impulses_before_[i], contacts_->rows[i].impulse);
    for (Support& support : supports_before_)
        support.force = blend(support.force, pass_.support[support.vertex]);
    for (const Support& support : supports_before_) pass_.support[support.vertex] = support.force;
    model_->forget_impulses(float(kept));
}

template <int N>
void ContactSolver<N>::solve(Index least_rounds) {
    RowSolver solver(pass_, model_->proxies.data());
    // A light body hands on only its own mass's worth of a blow each time that its rows are solved. A heavy
    // one that lands on cloth over a floor needs rounds too, or the first contact would take all the blow and
    // spin it.
    const float calm = float(tuning::calm_speed * world_->space.metre);
    float most_burden = 0;
    const auto needs = [&](Index round) {
        const float wanted = solver.is_sinking
                                 ? tuning::most_rounds
                                 : min(tuning::burden_rounds * most_burden, tuning::most_rounds);
        return round < least_rounds || round < wanted ||
               (solver.unrest > calm * calm && round < tuning::most_landing_rounds);
    };
    for (Index round = 0; needs(round); ++round) {
        solver.unrest = 0;
        solver.is_sinking = false;
        for (ContactRow& row : contacts_->rows) {
            Proxy& proxy = model_->proxies[row.proxy];
            if (round == 0 || proxy.is_dynamic || row.is_cell) solver.solve(row);
            if (!proxy.is_dynamic || !bits(row.impulse != 0)) continue;
            most_burden = max(most_burden, row.burden);
            if (proxy.has_rows && (proxy.burden += row.burden) > 1) model_->solve_rows_of(row.proxy);
        }
        contacts_->sandwiches.solve(contacts_->rows, solver);
        for (PinRow& row : pins_) solver.solve(row);
        model_->solve_rows();
    }
}

template class ContactSolver<2>;
template class ContactSolver<3>;

}  // namespace tumble::soft
