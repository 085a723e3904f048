/* A second kernel for patches, matern12 with the width of the whole table. Near rows cannot show
 * what varies slowly, which is what a prediction in a gap rests on. */
#pragma once

#include "selection/auto/tuning.h"
#include "selection/splits.h"

/* Gives the choice such a part, with its own sigma and ridge, if that is clearly likelier on blocks
 * of both samples: one of whole neighbourhoods, and one that is spread thinly over the table. */
bool ksv_add_long_range(ksv_scope *scope, const ksv_tuning *tuning, const ksv_sample samples[2],
                        ksv_choice *choice);
