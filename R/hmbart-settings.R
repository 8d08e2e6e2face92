# The sampler's settings and the priors' tuning values.
#
# chains, warmup, draws  the last two for each chain
# tuning                 for each of the three models, a list with any of `tuning_checks`' names

model_roles <- c("exposure", "mediator", "outcome")

tuning_checks <- list(
  num_trees = function(value, name) check_count(value, name, max = 10000),
  k = function(value, name) check_number(value, name, above = 0.01, below = 1000),
  nu = function(value, name) check_number(value, name, above = 0.1, below = 1e6),
  q = function(value, name) check_number(value, name, above = 0, below = 1),
  alpha = function(value, name) check_number(value, name, above = 0, below = 1),
  beta = function(value, name) check_number(value, name, above = 0)
)

hmbart_settings <- function(method, chains, warmup, draws, num_trees, priors) {
  check_count(chains, "chains", max = 1000)
  check_count(warmup, "n_burn_in", min = 0, max = 1e7)
  check_count(draws, "n_after_burn_in", min = 2)
  tuning <- Map(function(prior, argument) {
    check_tuning(prior, argument)
    with_defaults(as.list(prior), if (!is.null(num_trees)) list(num_trees = num_trees))
  }, priors, names(priors))
  list(
    method = method, chains = chains, warmup = warmup, draws = draws,
    tuning = stats::setNames(tuning, model_roles)
  )
}

check_tuning <- function(prior, argument) {
  if (length(prior) > 0 && (!is.list(prior) || !rlang::is_dictionaryish(prior))) {
    stop_argument(argument, "a list with names, such as list(k = 3)", prior)
  }
  unknown <- setdiff(names(prior), names(tuning_checks))
  if (length(unknown) > 0) {
    stop_throughline(c(
      "{.arg {argument}} cannot set {.arg {unknown}}.",
      i = "It takes {.arg {names(tuning_checks)}}."
    ), "throughline_error_argument")
  }
  for (name in names(prior)) {
    tuning_checks[[name]](prior[[name]], paste0(argument, "$", name))
  }
}

with_defaults <- function(given, defaults) {
  c(given, defaults[setdiff(names(defaults), names(given))])
}

check_forests_fit_memory <- function(settings, rows) {
  draws <- settings$chains * settings$draws
  given <- c(lapply(settings$tuning, `[[`, "num_trees"), settings$candidates[["num_trees"]])
  # A structured model's several forests hold about 50 trees at the default size.
  trees <- max(unlist(given), 50)
  # A kept tree takes about 100 bytes at its peak, and a draw 20 kB while people are summarised.
  check_memory(
    draws * (300 * trees + 2e4) + rows * trees * min(settings$chains, settings$cores),
    paste("Keeping", big_number(draws), "draws of", big_number(trees), "trees")
  )
}
