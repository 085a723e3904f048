/* The graph of a network of filters, as the matrix A by which its nodes combine their estimates.
 * By the Metropolis rule, a link has the weight 1/(1 + the greater degree of its ends), and a node
 * keeps the rest. So A is symmetric, and its rows add up to 1. */
#pragma once

#include "base/params.h"
#include "base/random.h"
#include "base/samples.h"

typedef enum { KSV_RANDOM_GRAPH, KSV_RING, KSV_COMPLETE_GRAPH, KSV_NO_LINKS } ksv_topology;

extern const ksv_param ksv_nodes_param, ksv_topology_param, ksv_link_probability_param;

void ksv_network_check(ksv_scope *scope, ksv_settings *settings, const ksv_shape *shape);
/* A, by rows. It depends on the settings and the seed alone. */
double *ksv_network_new(ksv_scope *scope, const ksv_settings *settings, ksv_seed seed);
/* The links that a node has, on average. */
double ksv_mean_degree(const ksv_settings *settings);
