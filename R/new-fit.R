# The one fit class. A fit is plain data, so that `saveRDS()` keeps all of it.
#
# variables  the names of the `exposure`, `mediators`, `outcome` and `covariates`
# sample     the rows analysed, from `prepare_sample()`
# contrast   the two exposures compared, from `resolve_contrast()`
# sampler    `chains`, `draws` kept in each, `warmup` and `seed`
# means      draws x worlds, chain after chain: the people's average potential outcome, in the
#            outcome's units. Its columns are the labels of `stored_worlds()`.
# population_means  the same for the population that the people were drawn from
# doubts     reasons to doubt the fit, from `doubt()`; each is raised as a warning
# ...        what the subclass keeps. Shared code reads three optional fields: `outcome_scale`,
#            `effect_name` (the name of the one effect of a fit without mediators, if not "TE")
#            and `cross_world` (the `correlation`'s draws, and whether it `matters`)
new_fit <- function(class, variables, sample, contrast, sampler, means, population_means,
                    doubts = NULL, ...) {
  fit <- structure(
    list(
      format = fit_format, variables = variables, sample = sample, contrast = contrast,
      sampler = sampler, means = means, population_means = population_means, ...
    ),
    class = c(class, "throughline_fit")
  )
  fit$doubts <- c(doubts, convergence_doubts(fit))
  warn_of_doubts(fit$doubts)
  fit
}
