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
# ...        what the subclass keeps. Shared code reads three optional fields: `outcome_scale`,
#            `effect_name` (the name of the one effect of a fit without mediators, if not "TE")
#            and `cross_world` (the `correlation`'s draws, and whether it `matters`)
new_fit <- function(class, variables, sample, contrast, sampler, means, doubts = NULL, ...) {
  fit <- structure(
    list(
      format = fit_format, variables = variables, sample = sample, contrast = contrast,
      sampler = sampler, means = means, ...
    ),
    class = c(class, "throughline_fit")
  )
  fit$doubts <- c(doubts, convergence_doubts(fit))
  warn_of_doubts(fit$doubts)
  fit
}

# Everything that reads a fit calls this first.
check_fit <- function(fit) {
  if (!inherits(fit, "throughline_fit") || !is.list(fit)) {
    stop_argument("fit", "a fit from throughline", fit)
  }
  if (is_number(fit[["format"]]) && fit$format > fit_format) {
    stop_throughline(c(
      "This fit was saved by a later version of throughline.",
      i = "Update the package to read it."
    ), "throughline_error_fit")
  }
  intact <- vapply(fit_parts, function(holds) tryCatch(isTRUE(holds(fit)), error = isTRUE), NA)
  if (!all(intact)) {
    stop_throughline(c(
      "This fit is damaged: its {.field {names(which(!intact))[1]}} field is missing or altered.",
      i = "Fit it again."
    ), "throughline_error_fit")
  }
}

fit_parts <- list(
  format = function(fit) is_number(fit$format),
  variables = function(fit) {
    rlang::is_string(fit$variables$exposure) && rlang::is_string(fit$variables$outcome)
  },
  sample = function(fit) {
    is.data.frame(fit$sample$data) && nrow(fit$sample$data) == length(fit$sample$rows) &&
      is_number(fit$sample$n_given) && all(unlist(fit$variables) %in% names(fit$sample$data))
  },
  contrast = function(fit) rlang::is_string(fit$contrast$label),
  sampler = function(fit) fit$sampler$chains >= 1 && fit$sampler$draws >= 1,
  means = function(fit) {
    is.double(fit$means) && nrow(fit$means) == fit$sampler$chains * fit$sampler$draws &&
      all(stored_worlds(n_mediators(fit)) %in% colnames(fit$means))
  },
  imputations = function(fit) {
    draws <- vapply(completed_fits(fit), function(single) nrow(single$means), 0)
    inherits(fit, "throughline_pooled") == (length(draws) > 1) && sum(draws) == nrow(fit$means)
  },
  doubts = function(fit) is.null(fit$doubts) || is.character(fit$doubts)
)

n_mediators <- function(fit) {
  length(fit$variables$mediators)
}

covariate_names <- function(fit) {
  setdiff(names(fit$sample$data), unlist(fit$variables[c("exposure", "mediators", "outcome")]))
}

# The fit to each completed data set of a pooled fit; of any other, itself.
completed_fits <- function(fit) {
  fit[["imputations"]] %||% list(fit)
}

fitted_by <- function(fit, class) {
  inherits(completed_fits(fit)[[1]], class)
}

# What the potential-outcome means are: "mean", "risk", or words for a survival outcome.
outcome_scale <- function(fit) {
  fit[["outcome_scale"]] %||% if (is.null(event_level(fit))) "mean" else "risk"
}

event_level <- function(fit) {
  fit$sample$levels[[fit$variables$outcome]][2]
}

# What each subclass provides ----

# The lines of the printout that say what was fitted: the first is its title.
describe_model <- function(fit) {
  UseMethod("describe_model")
}

# The average potential outcomes within groups of people: a list with a draws x worlds matrix for
# each element of `groups`, which are row numbers of `fit$sample$data`. With `population`, the
# people are weighted by a Bayesian bootstrap, independently in each group. Worlds with a fixed
# mediator take its value as `at`.
group_means <- function(fit, groups, worlds, population = FALSE, ...) {
  UseMethod("group_means")
}

# What `summary()` prints after the fit itself: data frames or lines of text, named by heading.
# A subclass returns `c(NextMethod(), its own)`.
summary_sections <- function(fit, prob) {
  UseMethod("summary_sections")
}

# What `plot()` offers: functions of the fit and the user's other arguments, named by `type`.
# A subclass returns `c(NextMethod(), its own)`.
plot_types <- function(fit) {
  UseMethod("plot_types")
}

# Sentences on the models, the priors and the sampler, for the Methods paragraph.
describe_methods <- function(fit) {
  UseMethod("describe_methods")
}

#' @export
#' @importFrom stats nobs
nobs.throughline_fit <- function(object, ...) {
  check_fit(object)
  length(object$sample$rows)
}
