#include "systems/soft/contact_set.h"

#include <numeric>

#include "systems/soft/crushing.h"
#include "systems/soft/surface_forces.h"
#include "systems/soft/touches.h"

namespace tumble::soft {

template <int N>
void ContactSet<N>::begin(const World<N>& world, std::span<Part<N>> parts, Vertices& vertices,
                          RigidModel<N>& model, const VertexPass& pass, const Kernels& kernels) {
    world_ = &world;
    parts_ = parts;
    vertices_ = &vertices;
    model_ = &model;
    pass_ = pass;
    kernels_ = &kernels;
    elapsed_ = lifetime_ = since_check_ = 0;
    rows.clear();
}

template <int N>
bool ContactSet<N>::is_sound() const {
    constexpr float most = tuning::runaway_speed;
    unsigned holds = 15;
    const auto check = [&](Float4 v) { holds &= bits(abs(v) < most); };
    for (const auto* table : {&vertices_->velocity, &vertices_->position})
        std::ranges::for_each(*table, check);
    for (const Proxy& proxy : model_->proxies) {
        for (const Movement& each : {proxy.velocity, proxy.moved}) {
            check(each.linear);
            check(each.angular);
        }
    }
    return holds == 15;
}

template <int N>
bool ContactSet<N>::update(TaskGroup& tasks, float left) {
    const bool is_spent = elapsed_ + pass_.h / 2 > lifetime_;
    bool is_due = is_spent;
    if (elapsed_ > 0 && (is_spent || since_check_ + pass_.h > tuning::check_time)) is_due |= has_strayed();
    if (is_due) {
        if (!is_sound()) return false;
        if (elapsed_ > 0) remember();
        search(tasks, left);
    }
    elapsed_ += pass_.h;
    since_check_ += pass_.h;
    return true;
}

template <int N>
bool ContactSet<N>::has_strayed() {
    since_check_ = 0;
    const float ahead = max(pass_.h, float(tuning::check_time));
    bool has_left = false;
    float least = 3e38f;
    for (Part<N>& part : parts_) {
        // The kernel measures along the axes, and a diagonal is longer.
        const float deviation = 1.5f * kernels_->deviation(pass_, elapsed_, ahead, part.first / bundle_size,
                                                           part.end / bundle_size);
        part.body->unrest = deviation / (elapsed_ + ahead);
        has_left |= deviation > part.allowance;
        least = min(least, part.allowance);
    }
    for (Index i = 1; i < expected_.size(); ++i) {
        const Proxy &now = model_->proxies[i], &then = expected_[i];
        const auto deviation = [&](Float4 Movement::* part) {
            return length3(now.moved.*part + now.velocity.*part * ahead - then.moved.*part -
                           then.velocity.*part * (elapsed_ + ahead));
        };
        const float radius = world_->bodies[model_->body_of(i)].rotation_radius;
        has_left |=
            now.is_dynamic && deviation(&Movement::linear) + deviation(&Movement::angular) * radius > least;
    }
    return has_left && elapsed_ + pass_.h / 2 > tuning::check_time;
}

template <int N>
void ContactSet<N>::remember() {
    const auto note = [](std::vector<Id>& touching, Id other) {
        if (touching.empty() || touching.back() != other) touching.push_back(other);
    };
    for (Part<N>& part : parts_) {
        part.body->contacts.clear();
        // The last interval of a step is cut short, and tells little.
        part.body->interval = max(elapsed_, part.body->interval / 2);
        for (Index i = part.first; i < part.end; ++i) {
            const Float4 plane = vertices_->plane[i];
            if (vertices_->grip[i][3] > 0 && plane[3] + dot3(plane, vertices_->moved[i]) < part.slop)
                note(part.body->touching, vertices_->plane_colliders[i]);
        }
    }
    const RowSolver solver(pass_, model_->proxies.data());
    for (const ContactRow& row : rows) {
        if (!bits(row.impulse != 0) && solver.gap_of(row) > row.slop) continue;
        SoftBody<N>& body = *parts_[row.part].body;
        body.contacts.push_back({row.other,
                                 row.feature,
                                 row.other_feature,
                                 {row.weights[0], row.weights[1]},
                                 unpacked(row.normal),
                                 unpacked(row.impulse / pass_.h)});
        if (row.other != body.id) note(body.touching, row.other);
    }
    for (Part<N>& part : parts_) sort_unique(part.body->touching);
    tally_contacts<N>(parts_, rows, *vertices_, solver, expected_, pass_.h);
}

template <int N>
void ContactSet<N>::finish() {
    has_strayed();
    remember();
    for (Part<N>& part : parts_) {
        for (Part<N>& other : parts_.subspan(part.index + 1)) {
            const auto has = [](const Part<N>& a, const Part<N>& b) {
                return std::ranges::binary_search(a.body->touching, b.body->id);
            };
            if (has(part, other) == has(other, part)) continue;
            part.body->touching.push_back(other.body->id);
            other.body->touching.push_back(part.body->id);
            sort_unique(part.body->touching);
            sort_unique(other.body->touching);
        }
    }
}

template <int N>
void ContactSet<N>::fit_boxes(Part<N>& part, const SearchSettings& settings) {
    const Mesh& mesh = *part.mesh;
    Vertices& v = *vertices_;
    std::copy(&v.moved[part.first], v.moved.data() + part.end, &v.expected[part.first]);
    std::copy(&v.velocity[part.first], v.velocity.data() + part.end, &v.expected_velocity[part.first]);
    Box* boxes = &v.boxes[part.first];
    for (Index i = part.first; i < part.first + mesh.vertex_count(); ++i)
        v.boxes[i] = Box::swept(v.position[i], (v.velocity[i] - settings.drift) * settings.horizon,
                                part.radius + part.allowance);
    part.node_boxes.resize(mesh.nodes.size());
    part.facet_boxes.resize(mesh.facets.size());
    for (Index i = Index(mesh.nodes.size()); i-- > 0;) {
        const Node& node = mesh.nodes[i];
        if (node.second != none) {
            part.node_boxes[i] = part.node_boxes[i + 1].joined(part.node_boxes[node.second]);
            continue;
        }
        Box all = boxes[mesh.facets[node.first_facet].corners[0]];
        for (Index f = node.first_facet; f < node.end_facet; ++f) {
            const Index* c = mesh.facets[f].corners;
            all = all.joined(part.facet_boxes[f] = boxes[c[0]].joined(boxes[c[1]]).joined(boxes[c[2]]));
        }
        part.node_boxes[i] = all;
    }
    if (mesh.kind == Kind::solid && (parts_.size() > 1 || part.body->self_collision)) {
        Float4* normals = &v.normals[part.first];
        std::fill_n(normals, mesh.rest.size(), Float4{});
        for (const Facet& facet : mesh.facets) {
            const Float4 area = doubled_area<N>(&v.position[part.first], facet);
            for (int k = 0; k < N; ++k) normals[facet.corners[k]] += area;
        }
        for (Index i : mesh.surface_vertices) normals[i] = unit3(normals[i]);
    }
    part.first_past.assign(part.edge_feature(Index(mesh.edges.size())), none);
    part.next_past.clear();
    for (Index i = 0; i < part.body->contacts.size(); ++i)
        part.next_past.push_back(std::exchange(part.first_past[part.body->contacts[i].feature], i));
}

template <int N>
void ContactSet<N>::list_jobs() {
    std::vector<std::pair<Index, Index>> pairs;
    order_.resize(parts_.size());
    std::iota(order_.begin(), order_.end(), 0);
    const auto box = [&](Index i) -> const Box& { return parts_[order_[i]].node_boxes[0]; };
    std::ranges::stable_sort(order_, {}, [&](Index i) { return parts_[i].node_boxes[0].low[0]; });
    for (Index i = 0; i < order_.size(); ++i) {
        const SoftBody<N>& body = *parts_[order_[i]].body;
        if (body.self_collision) pairs.push_back({order_[i], order_[i]});
        for (Index j = i + 1; j < order_.size() && box(j).low[0] <= box(i).high[0]; ++j) {
            if (box(i).overlaps(box(j)) &&
                meets(*world_, filter_of(body), filter_of(*parts_[order_[j]].body)))
                pairs.push_back(std::minmax(order_[i], order_[j]));
        }
    }
    std::erase_if(pairs, [&](const auto& pair) {
        return std::ranges::count(parts_[pair.first].body->tangled, parts_[pair.second].body->id) > 0;
    });
    std::ranges::sort(pairs);
    for (Index i = 0; i < parts_.size(); ++i) pairs.push_back({i, none});  // What is solved last holds best.
    job_count_ = Index(pairs.size());
    if (jobs_.size() < pairs.size()) jobs_.resize(pairs.size());
    for (Index i = 0; i < job_count_; ++i) std::tie(jobs_[i].a, jobs_[i].b) = pairs[i];
}

// What is struck flies off before the next check. Returns whether an allowance had to grow for that.
template <int N>
bool ContactSet<N>::widen_for_impacts() {
    bool has_grown = false;
    const float ahead = max(pass_.h, float(tuning::check_time));
    for (const Job& job : std::span(jobs_).first(job_count_)) {
        for (const ContactRow& row : job.rows) {
            if ((job.b == none && row.proxy == 0) || row.gap > row.approach * lifetime_) continue;
            for (Index index : {job.a, job.b == none ? job.a : job.b}) {
                Part<N>& part = parts_[index];
                const float needed =
                    min(row.approach * ahead, float(tuning::impact_allowance * part.mesh->spacing));
                if (needed <= 2 * part.allowance) continue;
                part.allowance = needed;
                has_grown = true;
            }
        }
    }
    return has_grown;
}

template <int N>
void ContactSet<N>::search(TaskGroup& tasks, float left) {
    SearchSettings settings{left, {}};
    float count = 0;
    for (const Part<N>& part : parts_) {
        if (part.body->interval > 0)
            settings.horizon = min(settings.horizon,
                                   max(2 * part.body->interval, max(pass_.h, float(tuning::least_interval))));
        for (Index i = part.first; i < part.first + part.mesh->vertex_count(); ++i)
            settings.drift += vertices_->velocity[i];
        count += float(part.mesh->vertex_count());
    }
    settings.drift /= count;
    for (Part<N>& part : parts_) {
        part.allowance = float(clamp(1.5 * part.body->unrest * settings.horizon / part.mesh->spacing,
                                     tuning::least_allowance, tuning::most_allowance) *
                               part.mesh->spacing);
    }
    searches_.prepare(tasks);
    const float shortest = max(pass_.h, float(tuning::least_interval));
    for (bool is_first = true;; is_first = false) {
        tasks.for_each(parts_.size(), 1, [&](Index i, int) { fit_boxes(parts_[i], settings); });
        list_jobs();
        tasks.for_each(job_count_, 1, [&](Index i, int worker) {
            Job& job = jobs_[i];
            job.rows.clear();
            job.lifetime = settings.horizon;
            double spacing = parts_[job.a].mesh->spacing;
            if (job.b == none) {
                if (parts_[job.a].mesh->kind == Kind::solid)
                    find_crushed_cells(parts_[job.a], *vertices_, settings.horizon, job.rows);
                job.lifetime = searches_[worker].obstacles.run(*world_, *model_, parts_[job.a], *vertices_,
                                                               settings, job.rows);
            } else {
                searches_[worker].pairs.run(parts_[job.a], parts_[job.b], *vertices_, settings.horizon,
                                            job.rows);
                spacing = min(spacing, parts_[job.b].mesh->spacing);
            }
            for (const ContactRow& row : job.rows) {
                const float travel = max(row.gap, float(tuning::sliding * spacing));
                if (travel < job.lifetime * row.speed) job.lifetime = travel / row.speed;
            }
        });
        lifetime_ = settings.horizon;
        for (const Job& job : std::span(jobs_).first(job_count_))
            lifetime_ = min(lifetime_, max(job.lifetime, shortest));
        if (!is_first || !widen_for_impacts()) break;
        settings.horizon = lifetime_;
    }

    rows.clear();
    const RowSolver solver(pass_, model_->proxies.data());
    for (const Job& job : std::span(jobs_).first(job_count_)) {
        for (const ContactRow& row : job.rows) {
            if (row.gap <= row.reach + max(row.approach, 0.0f) * lifetime_)
                solver.anchor(rows.emplace_back(row));
        }
    }
    inherit_forces();
    sandwiches.find(rows, Index(vertices_->position.size()));
    expected_ = model_->proxies;
    elapsed_ = since_check_ = 0;
}

template <int N>
void ContactSet<N>::inherit_forces() {
    for (ContactRow& row : rows) {
        const Part<N>& part = parts_[row.part];
        PastContact* best = nullptr;
        float least = 3e38f;
        part.past_contacts(row.feature, row.other, [&](Index i) {
            PastContact& past = part.body->contacts[i];
            const float cosine = dot3(packed(past.normal), row.normal);
            const float distance =
                abs(past.weights[0] - row.weights[0]) + abs(past.weights[1] - row.weights[1]) - cosine;
            if (cosine < tuning::same_normal || distance >= least) return;
            best = &past;
            least = distance;
        });
        const RowSolver solver(pass_, model_->proxies.data());
        if (best && solver.gap_of(row) < row.slop)
            row.impulse = packed(std::exchange(best->force, {})) * pass_.h;
    }
}

template class ContactSet<2>;
template class ContactSet<3>;

}  // namespace tumble::soft
