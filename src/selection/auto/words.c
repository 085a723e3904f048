#include "selection/auto/steps.h"

static const char *trend_text(const ksv_tuning *tuning, const ksv_choice *choice) {
    if (choice->form == KSV_LAST_VALUE)
        return "the last value";
    for (size_t k = 0; k < tuning->train->inputs * choice->warping->outputs; k++)
        if (choice->warping->slopes[k] != 0)
            return "a linear trend";
    return "the mean";
}

const char *ksv_choice_text(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice) {
    const ksv_warping *warping = choice->warping;
    if (!ksv_has_centres(choice->form))
        return ksv_format(scope, "%s alone, since nothing more did better",
                          trend_text(tuning, choice));
    size_t warped = 0;
    for (size_t k = 0; k < warping->inputs; k++)
        warped += warping->warps[k].softness > 0 || warping->warps[k].spans[0] > 0;
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%sthe %s kernel around %s, with ",
                     choice->has_patches ? "patches of " : "",
                     ksv_kernel_names[choice->kernel.kind], trend_text(tuning, choice));
    if (warping->map)
        ksv_buffer_print(&text, "a linear map of the inputs");
    else
        ksv_buffer_print(&text, choice->form == KSV_LENGTH_SCALES ? "a length scale for each input"
                                                                  : "one length scale");
    if (choice->kernel.long_share > 0)
        ksv_buffer_print(&text, ", a long-range part");
    if (warped > 0)
        ksv_buffer_print(&text, ", warps of %zu input%s", warped, warped > 1 ? "s" : "");
    ksv_buffer_print(&text, "%s and a ridge of %.2g",
                     choice->loss.target_warp.softness != 0 ? ", a warp of the target" : "",
                     choice->ridge);
    ksv_buffer_print(&text, "%s", choice->loss.ridge_factors ? ", adjusted for each output" : "");
    if (choice->steps)
        ksv_buffer_print(&text,
                         "; a second kernel, for steps along single inputs, has a share of %.0f%%",
                         100 * choice->steps->share);
    return text.data;
}

const char *ksv_stream_choice_text(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, const char *step_size) {
    return ksv_format(
        scope, "%s around %s, with sigma=%.3g%s%s, from the first %zu rows",
        choice->form == KSV_LENGTH_SCALES ? "a length scale for each input" : "one length scale",
        trend_text(tuning, choice), choice->kernel.sigma, step_size ? " and step_size=" : "",
        step_size ? step_size : "", tuning->train->count);
}
