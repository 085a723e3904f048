/* How much memory there is, in bytes. */
#pragma once

/* The memory that the ranks of this node may use together, and that each may address. */
double ksv_node_memory(void);
double ksv_process_memory(void);
/* What this process, alone on its node, may still take under both limits. */
double ksv_spare_memory(void);
