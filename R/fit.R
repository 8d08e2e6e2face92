fit_format <- 1L

# The one fit class. A fit is plain data, so that `saveRDS()` keeps all of it.
#
# variables  the names of the `exposure`, `mediators`, `outcome` and `covariates`
# sample     the rows analysed, from `prepare_sample()`
# contrast   the two exposures compared, from `resolve_contrast()`
# sampler    `chains`, `draws` kept in each, `warmup` and `seed`
# means      draws x worlds, chain after chain: the people's average potential outcome, in the
#            outcome's units. `R/worlds.R` says how the columns are named.
# doubts     reasons to doubt the fit, from `doubt()`; each is raised as a warning
# ...        what the subclass keeps
new_fit <- function(class, variables, sample, contrast, sampler, means, doubts = NULL, ...) {
  fit <- structure(
    list(
      format = fit_format, variables = variables, sample = sample, contrast = contrast,
      sampler = sampler, means = means, ...
    ),
    class = c(class, "throughline_fit")
  )
  fit$doubts <- c(doubts, convergence_doubts(fit))
  for (index in seq_along(fit$doubts)) {
    warn_throughline("{fit$doubts[[index]]}", paste0("throughline_", names(fit$doubts)[index]))
  }
  fit
}

convergence_doubts <- function(fit) {
  NULL
}

# What each subclass provides ----

# The lines of the printout that say what was fitted: the first is its title.
describe_model <- function(fit) {
  UseMethod("describe_model")
}

# The average potential outcomes within groups of people: a list with a draws x worlds matrix for
# each element of `groups`, which are row numbers of `fit$sample$data`. With `population`, the
# people are weighted by a Bayesian bootstrap, independently in each group.
group_means <- function(fit, groups, worlds, population = FALSE) {
  UseMethod("group_means")
}

#' @export
#' @importFrom stats nobs
nobs.throughline_fit <- function(object, ...) {
  length(object$sample$rows)
}
