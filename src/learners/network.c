#include "learners/network.h"

#include "numeric/elementary.h"

const ksv_param ksv_nodes_param = {.name = "nodes",
                                   .type = KSV_INTEGER,
                                   .fallback = "10",
                                   .help =
                                       "the filters in the network, which take the rows in turn",
                                   .min = 1,
                                   .max = 1000,
                                   .search = {.kind = KSV_SIZE}};
const ksv_param ksv_topology_param = {
    .name = "topology",
    .type = KSV_CHOICE,
    .fallback = "random",
    .help = "which nodes are linked; a random graph is drawn again until it is connected",
    KSV_CHOICES("random", "ring", "complete", "none")};
const ksv_param ksv_link_probability_param = {
    .name = "link_probability",
    .type = KSV_REAL,
    KSV_AUTO_BY_DEFAULT,
    .help = "the chance of each link in a random graph; auto is 1.5 * log(nodes) / nodes",
    .above_min = true,
    .max = 1};

/* Below this probability, a large random graph is hardly ever connected. */
static double connecting_probability(const ksv_settings *settings) {
    double nodes = ksv_number(settings, "nodes");
    return ksv_log(nodes) / nodes;
}

static double link_probability(const ksv_settings *settings) {
    double given = ksv_number(settings, "link_probability");
    return isnan(given) ? 1.5 * connecting_probability(settings) : given;
}

void ksv_network_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape) {
    (void)shape;
    if (ksv_integer(settings, "topology") == KSV_RANDOM_GRAPH &&
        link_probability(settings) < connecting_probability(settings))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "a random graph of %zu nodes is seldom connected at a link_probability of %g; set "
                 "it to %g or more",
                 ksv_integer(settings, "nodes"), link_probability(settings),
                 ceil(1e4 * connecting_probability(settings)) / 1e4);
}

double ksv_mean_degree(const ksv_settings *settings) {
    double others = ksv_number(settings, "nodes") - 1;
    return (double[]){[KSV_RANDOM_GRAPH] = link_probability(settings) * others,
                      [KSV_RING] = fmin(2, others),
                      [KSV_COMPLETE_GRAPH] = others,
                      [KSV_NO_LINKS] = 0}[ksv_integer(settings, "topology")];
}

/* By a search in breadth from node 0. */
static bool is_connected(ksv_scope *scope, const double *links, size_t nodes) {
    size_t count = 1, *reached = ksv_alloc(scope, nodes, sizeof *reached);
    bool *is_reached = ksv_alloc(scope, nodes, sizeof *is_reached);
    for (size_t i = 0; i < count; i++)
        for (size_t l = 1; l < nodes; l++)
            if (links[reached[i] * nodes + l] != 0 && !is_reached[l]) {
                is_reached[l] = true;
                reached[count++] = l;
            }
    ksv_release(reached);
    ksv_release(is_reached);
    return count == nodes;
}

static void weigh_links(ksv_scope *scope, double *links, size_t nodes) {
    double *degrees = ksv_alloc(scope, nodes, sizeof *degrees);
    for (size_t i = 0; i < nodes * nodes; i++)
        degrees[i / nodes] += links[i];
    for (size_t k = 0; k < nodes; k++) {
        double rest = 1, *row = links + k * nodes;
        for (size_t l = 0; l < nodes; l++)
            rest -= row[l] /= 1 + fmax(degrees[k], degrees[l]);
        row[k] = rest;
    }
    ksv_release(degrees);
}

double *ksv_network_new(ksv_scope *scope, const ksv_settings *settings, ksv_seed seed) {
    size_t nodes = ksv_integer(settings, "nodes"), topology = ksv_integer(settings, "topology");
    double probability = link_probability(settings),
           *links = ksv_alloc(scope, nodes * nodes, sizeof *links);
    ksv_random random = ksv_random_stream(seed, KSV_FOR_FEATURES, UINT64_MAX); /* no feature's */
    do {
        for (size_t k = 0; k < nodes; k++)
            for (size_t l = 0; l < k; l++)
                links[k * nodes + l] = links[l * nodes + k] =
                    topology == KSV_RANDOM_GRAPH ? ksv_uniform(&random) < probability
                    : topology == KSV_RING       ? k - l == 1 || k - l == nodes - 1
                                                 : topology == KSV_COMPLETE_GRAPH;
    } while (topology == KSV_RANDOM_GRAPH && !is_connected(scope, links, nodes));
    weigh_links(scope, links, nodes);
    return links;
}
