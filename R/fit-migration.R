# Brings a fit that an earlier version saved to the present format. Only `open_fit()` calls it.

migrate_fit <- function(fit) {
  fit <- map_completed(fit, function(single) {
    for (step in format_1_steps) {
      single <- step(single)
    }
    replace(single, "format", fit_format)
  })
  replace(fit, "format", fit_format)
}

# Each takes one completed fit of format 1 and returns it, in turn. The last needs the models to be
# in the present format.
format_1_steps <- list(
  plain_models = function(fit) {
    if (inherits(fit, "throughline_regression")) replace(fit, "model", "linear") else fit
  },
  # Format 1 kept the number of trees only if the user gave it.
  forest_sizes = function(fit) {
    if (inherits(fit, "throughline_hmbart")) {
      trees <- list(num_trees = c(paper = 50, structured = 20)[[fit$model$method]])
      fit$tuning <- lapply(fit$tuning, function(given) utils::modifyList(trees, given))
    }
    fit
  },
  population_means = function(fit) {
    fit$population_means <- potential_means(fit, colnames(fit$means), population = TRUE)$population
    fit
  }
)
