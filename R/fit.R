# What every fit has, and the generics that a kind of fit implements. `new_fit()` lists the fields.

fit_format <- 2L

n_mediators <- function(fit) {
  length(fit$variables$mediators)
}

# The variables whose values differ between worlds.
cause_names <- function(variables) {
  c(variables$exposure, variables$mediators)
}

covariate_names <- function(fit) {
  setdiff(names(fit$sample$data), unlist(fit$variables[c("exposure", "mediators", "outcome")]))
}

is_published <- function(fit) {
  UseMethod("is_published")
}

#' @export
is_published.default <- function(fit) {
  FALSE
}

# The published analyses average over the people in their data.
resolve_population <- function(fit, population) {
  population <- population %||% !is_published(fit)
  check_flag(population, "population")
  population
}

stored_means <- function(fit, population) {
  if (population) fit$population_means else fit$means
}

# For readers that take no `population`: a fit whose stored averages are all of the chosen kind.
averaged_over <- function(fit, population) {
  if (population) fit else map_completed(fit, \(one) replace(one, "population_means", one["means"]))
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
