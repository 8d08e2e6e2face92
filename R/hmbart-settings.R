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

# bartMachine's options for its output, memory, moves, first guess of the error variance and missing
# values. Those that ask for another model, such as `interaction_constraints`, are refused.
idle_options <- c(
  "verbose", "debug_log", "print_tree_illustrations", "run_in_sample", "serialize", "seed",
  "mem_cache_for_speed", "flush_indices_to_save_RAM", "num_rand_samps_in_library", "use_xoshiro",
  "mh_prob_steps", "prob_rule_class", "s_sq_y", "sig_sq_est", "use_missing_data",
  "use_missing_data_dummies_as_covars", "replace_missing_data_with_x_j_bar",
  "impute_missingness_with_rf_impute", "impute_missingness_with_x_j_bar_for_lm"
)

hmbart_settings <- function(method, chains, warmup, draws, num_trees, priors) {
  check_count(chains, "chains", max = 1000)
  check_count(warmup, "n_burn_in", min = 0, max = 1e7)
  check_count(draws, "n_after_burn_in", min = 2)
  tuning <- Map(function(prior, argument) {
    prior <- read_tuning(prior, argument)
    with_defaults(prior, if (!is.null(num_trees)) list(num_trees = num_trees))
  }, priors, names(priors))
  list(
    method = method, chains = chains, warmup = warmup, draws = draws,
    tuning = stats::setNames(tuning, model_roles)
  )
}

read_tuning <- function(prior, argument) {
  if (length(prior) > 0 && (!is.list(prior) || !rlang::is_dictionaryish(prior))) {
    stop_argument(argument, "a list with names, such as list(k = 3)", prior)
  }
  unknown <- setdiff(names(prior), c(names(tuning_checks), idle_options))
  if (length(unknown) > 0) {
    stop_throughline(c(
      "{.arg {argument}} cannot set {.arg {unknown}}.",
      i = "It takes {.arg {names(tuning_checks)}}."
    ), "throughline_error_argument")
  }
  idle <- intersect(names(prior), idle_options)
  if (length(idle) > 0) {
    inform_throughline(
      "In {.arg {argument}}, bartMachine's {.arg {idle}} {?does/do} nothing here.",
      "throughline_message_unused"
    )
  }
  prior <- as.list(prior)[setdiff(names(prior), idle)]
  for (name in names(prior)) {
    tuning_checks[[name]](prior[[name]], paste0(argument, "$", name))
  }
  prior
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
  # For each row, a chain holds about 100 bytes, and more while it runs.
  row_bytes <- 100 * settings$chains + (trees + 200) * min(settings$chains, settings$cores)
  check_memory(
    draws * (300 * trees + 2e4) + rows * row_bytes,
    paste("Keeping", big_number(draws), "draws of", big_number(trees), "trees")
  )
}
