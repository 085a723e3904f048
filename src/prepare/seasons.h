/* The lags for embed=auto. The seasons of a series propose sets of lags, and a linear
 * autoregression on each set forecasts a whole season from many origins. Nothing depends on the
 * processor. */
#pragma once

#include "prepare/lags.h"

/* The values lie `step` apart, with NaN for a gap. No lag is below `horizon`. */
ksv_lags ksv_choose_lags(ksv_scope *scope, const double *values, size_t count, size_t step,
                         size_t horizon);
/* The multiple of a season, among these lags, whose repeat forecasts best; 0 if there is none. */
size_t ksv_season_among(ksv_scope *scope, const double *values, size_t count, size_t step,
                        ksv_lags lags);
/* The length of the forecasts by which so many values are judged. */
size_t ksv_steps_to_judge(size_t season, size_t count);
