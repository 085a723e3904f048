/* Bouboulis, Chouvardas and Theodoridis, Online distributed learning over networks in RKH spaces
 * using random Fourier features, 2018.
 *
 * Simulates a network of `nodes` filters, which share one set of random features. The nodes take
 * the rows in turn, so a round is `nodes` rows. Node k predicts its row, and learns it as
 * `rff_klms` does. After each round, all nodes combine:
 *
 *     θₖ += μ·e·ψ(x),   and then   θₖ ← Σₗ Aₖₗ·θₗ
 *
 * By the Metropolis rule, Aₖₗ is 1/(1 + the greater degree of k and l) for a link, and Aₖₖ is what
 * remains of 1. A model file holds A as `state/combination`. For `step_decay`, t counts rounds.
 *
 * The `topology` says which nodes are linked: each with the next in a `ring`, all pairs if it is
 * `complete`, and no pairs with `none`. If it is `random`, each pair is linked with
 * `link_probability`, which must be at least log(`nodes`)/`nodes`. The graph depends on the seed
 * and the trial, and never on the ranks.
 *
 * `online_mse` and `train_mse` are the errors of each node on its own rows, before it learns them.
 * Record at multiples of `nodes`, so that all nodes count equally. `disagreement` is the mean
 * squared distance of the θₖ from their mean, and at the end of a round it is taken after they have
 * combined. No node has that mean, so `test_mse` and predictions are those of the node whose turn
 * is next.
 *
 * A row costs D·(2 + the degree). The rule was not checked against the paper's full text. */
#include "learners/learner.h"
#include "learners/network.h"
#include "learners/step.h"

typedef struct {
    ksv_step step;
    size_t nodes, length, topology;
    double *combination;       /* A */
    double *estimates, *spare; /* [node][padded feature] */
} diffusion;

static void start(ksv_learner *learner) {
    const ksv_settings *settings = &learner->settings;
    size_t nodes = ksv_integer(settings, "nodes"), length = ksv_padded(learner->model.count);
    *(diffusion *)learner->state =
        (diffusion){.step = ksv_step_of(settings),
                    .nodes = nodes,
                    .length = length,
                    .topology = ksv_integer(settings, "topology"),
                    .combination = ksv_network_new(learner->scope, settings, learner->seed),
                    .estimates = ksv_alloc(learner->scope, nodes * length, sizeof(double)),
                    .spare = ksv_alloc(learner->scope, nodes * length, sizeof(double))};
}

/* In a complete graph every node gets the same mean. */
static void combine(diffusion *self, const ksv_loops *loops) {
    size_t nodes = self->nodes, length = self->length;
    double *old = self->estimates, *own = self->estimates = self->spare;
    self->spare = old;
    for (size_t k = 0; k < nodes; k++, own += length) {
        if (k > 0 && self->topology == KSV_COMPLETE_GRAPH) {
            memcpy(own, own - length, length * sizeof *own);
            continue;
        }
        memset(own, 0, length * sizeof *own);
        for (size_t l = 0; l < nodes; l++)
            if (self->combination[k * nodes + l] != 0)
                loops->add_scaled(own, old + l * length, length, self->combination[k * nodes + l]);
    }
}

static double *next_estimate(const ksv_learner *learner) {
    const diffusion *self = learner->state;
    return self->estimates + learner->steps % self->nodes * self->length;
}

static void learn(ksv_learner *learner, const ksv_samples *block, double *predictions) {
    ksv_model *model = &learner->model;
    const ksv_loops *loops = model->kernel.loops;
    diffusion *self = learner->state;
    for (size_t i = 0; i < block->count; i++) {
        const double *psi = ksv_model_features(model, block, i);
        double *own = next_estimate(learner);
        predictions[i] = loops->dot(own, psi, self->length);
        double change = ksv_step_after(self->step, learner->steps / self->nodes) *
                        ksv_weight_of(block, i) * (block->y[i] - predictions[i]);
        loops->add_scaled(own, psi, self->length, change);
        learner->updates += change != 0;
        if (++learner->steps % self->nodes == 0 && self->topology != KSV_NO_LINKS)
            combine(self, loops);
    }
    memcpy(model->weights, next_estimate(learner), self->length * sizeof(double));
}

/* The mean over the nodes of |θₖ − the mean of all θ|². Sums run over differences from the first
 * node, so nodes that agree give exactly 0. */
static double disagreement(const ksv_learner *learner) {
    const ksv_loops *loops = learner->model.kernel.loops;
    const diffusion *self = learner->state;
    size_t length = self->length;
    double nodes = (double)self->nodes, squares = 0,
           *mean = memset(self->spare, 0, length * sizeof *mean);
    for (size_t k = 1; k < self->nodes; k++) {
        double *gap = memcpy(mean + length, self->estimates + k * length, length * sizeof *gap);
        loops->add_scaled(gap, self->estimates, length, -1);
        loops->add_scaled(mean, gap, length, 1 / nodes);
        squares += loops->dot(gap, gap, length);
    }
    return squares / nodes - loops->dot(mean, mean, length);
}

static void serialise(ksv_learner *learner, ksv_archive *archive) {
    diffusion *self = learner->state;
    ksv_serialise_vector(archive, "combination", &self->combination, self->nodes * self->nodes);
    ksv_serialise_vector(archive, "instances", &self->estimates, self->nodes * self->length);
}

/* Beyond rff_klms, a row takes a multiply-add a feature for its node and for each neighbour. */
static double combining_flops(const ksv_settings *settings) {
    size_t topology = ksv_integer(settings, "topology");
    return 2 * ksv_number(settings, "features") *
           (topology == KSV_NO_LINKS         ? 0
            : topology == KSV_COMPLETE_GRAPH ? 1
                                             : 1 + ksv_mean_degree(settings));
}

static ksv_cost cost(const ksv_settings *settings, const ksv_shape *shape, size_t steps) {
    (void)steps;
    double terms = ksv_number(settings, "features"), nodes = ksv_number(settings, "nodes");
    ksv_cost total = ksv_stream_cost(shape, (ksv_row_work){.terms = terms});
    total.flops += combining_flops(settings) * (double)shape->train;
    total.bytes += KSV_VALUE_BYTES * nodes * (2 * terms + nodes);
    return total;
}

static double operations(const ksv_learner *learner) {
    return combining_flops(&learner->settings);
}

const ksv_learner_type ksv_diffusion_rff_klms_learner = {
    .about = {.name = "diffusion_rff_klms",
              .summary = "A network of rff_klms filters that average with their neighbours",
              .paper = "Bouboulis, Chouvardas and Theodoridis, Online distributed learning over "
                       "networks in RKH spaces using random Fourier features, 2018",
              .params = KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_step_size_param,
                                   &ksv_features_param, &ksv_map_param, &ksv_nodes_param,
                                   &ksv_topology_param, &ksv_link_probability_param,
                                   &ksv_step_decay_param)},
    .model = KSV_RANDOM_FEATURES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    .takes_weights = true,
    .state_size = sizeof(diffusion),
    .check = ksv_network_check,
    .cost = cost,
    .arithmetic = {.other = operations},
    .start = start,
    .learn = learn,
    .disagreement = disagreement,
    .serialise = serialise};
