/* Setting aside the files that hold damage or dropped runs. Nothing is deleted. */
#pragma once

#include "store/inventory.h"

/* Saves the sound runs of the spoilt stores as new parts, and only then moves those stores to
 * results.old-N.h5 and parts.old-N. Says what it drops, with labels from `plan`. The caller holds
 * the folder's lock alone, and the inventory is out of date afterwards. */
void ksv_set_aside(ksv_inventory *inventory, const ksv_catalog *plan);
