/* Weka's ARFF: declarations of the attributes, then comma-separated rows. */
#ifndef KSV_ARFF_H
#define KSV_ARFF_H

#include "tables/dialect.h"

/* False, and no change, if the lines are not ARFF. */
bool ksv_arff_dialect(ksv_splitter lines, ksv_dialect *dialect);

#endif
