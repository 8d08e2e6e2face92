# Fits either method, and tunes each model by how well it predicts held-out people.

cv_folds <- 5
# Held-out means need far shorter chains than intervals do.
cv_warmup <- 250
cv_draws <- 100

# A data frame with a row for each candidate. Without `nu_q`, those two are the method's own.
tuning_candidates <- function(num_trees, k, nu_q) {
  is_pair <- function(pair) is.numeric(pair) && length(pair) == 2
  if (!is.null(nu_q) && !(is.list(nu_q) && length(nu_q) > 0 && all(vapply(nu_q, is_pair, NA)))) {
    stop_argument("nu_q_cvs", "a list of pairs, such as list(c(3, 0.9), c(10, 0.75))", nu_q)
  }
  values <- function(name, given, argument) {
    if (!is.numeric(given) || length(given) == 0) {
      stop_argument(argument, "one or more numbers", given)
    }
    lapply(given, tuning_checks[[name]], argument)
    stats::setNames(data.frame(unname(given)), name)
  }
  pairs <- do.call(rbind, as.list(nu_q))
  parts <- list(
    values("num_trees", num_trees, "num_tree_cvs"),
    values("k", k, "k_cvs"),
    if (!is.null(nu_q)) {
      cbind(values("nu", pairs[, 1], "nu_q_cvs"), values("q", pairs[, 2], "nu_q_cvs"))
    }
  )
  cross <- function(left, right) merge(left, right, by = NULL)
  unique(Reduce(cross, Filter(Negate(is.null), parts)))
}

fit_model <- function(people, settings) {
  fit <- switch(settings$method,
    paper = fit_paper,
    structured = fit_structured,
    stop_unknown(settings$method)
  )
  c(list(method = settings$method), fit(people, settings))
}

# The candidates, with the mean squared error of each model's held-out means, in standardised units.
cross_validate <- function(people, settings) {
  candidates <- settings$candidates
  folds <- assign_folds(people, settings$seed)
  settings$chains <- 1
  settings$warmup <- min(settings$warmup, cv_warmup)
  settings$draws <- min(settings$draws, cv_draws)
  errors <- matrix(0, nrow(candidates), 3, dimnames = list(NULL, model_roles))
  given <- settings$tuning
  cli::cli_progress_bar("Cross-validating", total = cv_folds * nrow(candidates))
  for (fold in seq_len(cv_folds)) {
    training <- subset_people(people, folds != fold)
    held_out <- subset_people(people, folds == fold)
    for (index in seq_len(nrow(candidates))) {
      settings$tuning <- lapply(given, with_candidate, candidates[index, , drop = FALSE])
      model <- fit_model(training, settings)
      errors[index, ] <- errors[index, ] + vapply(model_roles, function(role) {
        sum((fitted_means(model, held_out, role, settings$cores) - held_out[[role]]$values)^2)
      }, 1)
      cli::cli_progress_update()
    }
  }
  # The codes of three or more levels have no mean to predict.
  errors[, "exposure"] <- if (people$exposure$levels > 2) 0 else errors[, "exposure"]
  data.frame(candidates, errors / length(folds), row.names = NULL)
}

# Each fold gets its share of every exposure, and R's generator is left alone.
assign_folds <- function(people, seed) {
  rows <- nrow(people$x)
  shuffled <- with_r_seed(seed, sample.int(rows))
  folds <- integer(rows)
  folds[order(people$exposure$values, shuffled)] <- rep_len(seq_len(cv_folds), rows)
  folds
}

# What `argT`, `argM` and `argY` fix stays fixed.
with_candidate <- function(tuning, candidate) {
  with_defaults(tuning, as.list(candidate))
}

chosen_tuning <- function(tuning, scores) {
  if (is.null(scores)) {
    return(tuning)
  }
  candidates <- scores[setdiff(names(scores), model_roles)]
  Map(function(given, errors) {
    with_candidate(given, candidates[which.min(errors), , drop = FALSE])
  }, tuning, scores[model_roles])
}
