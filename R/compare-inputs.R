# What CLRtools' functions read from a model: one of our fits, or anything with Stan's draws.

is_own_fit <- function(model) {
  inherits(model, "throughline_fit")
}

# These know their own formula and family. Other Stan fits are only draws.
predicts_itself <- function(model) {
  inherits(model, c("stanreg", "brmsfit"))
}

model_draws <- function(model) {
  if (is_own_fit(model)) {
    model <- open_fit(model)
  }
  refuse <- function(...) stop_argument("model", "a fit from throughline or Stan", model)
  if (is.null(model) || (is.atomic(model) && !is.array(model))) {
    refuse()
  }
  tryCatch(posterior::as_draws_array(model), error = refuse)
}

# The draws of the parameters that `wanted` names. Its names, if any, are columns of the data.
draws_of_parameters <- function(model, wanted, argument) {
  draws <- model_draws(model)
  available <- posterior::variables(draws)
  if (is.null(wanted)) {
    wanted <- default_parameters(model, available)
  }
  check_column_names(unname(wanted), paste0("`", argument, "`"))
  if (is_own_fit(model)) {
    wanted <- own_parameter_names(model, wanted, available)
  }
  unknown <- setdiff(wanted, available)
  if (length(unknown) > 0) {
    stop_input(c(
      "The model has no {cli::qty(unknown)}parameter{?s} {.val {unknown}} ({.arg {argument}}).",
      i = "It has {.val {available}}."
    ))
  }
  draws[, , unique(wanted)]
}

default_parameters <- function(model, available) {
  if (is_own_fit(model)) {
    parameters <- intersect(available, colnames(parameter_draws(open_fit(model))))
    return(parameters[order(!startsWith(parameters, paste0(model$variables$outcome, ":")))])
  }
  # Stan programs keep a value for each observation in vectors, and their sampler's under `name__`.
  base <- sub("\\[.*", "", available)
  available[!endsWith(available, "__") & table(base)[base] <= 20]
}

# A script written for Stan maps columns to its own parameter names, and the column is enough here.
own_parameter_names <- function(fit, wanted, available) {
  prefix <- paste0(fit$variables$outcome, ":")
  unlist(Map(function(name, column) {
    values <- fit$sample$data[[column]]
    suffixes <- if (is.ordered(values)) colnames(stats::contrasts(values)) else levels(values)
    indicators <- paste0(prefix, column, suffixes)
    for (candidates in list(name, paste0(prefix, name), indicators)) {
      if (any(candidates %in% available)) {
        return(intersect(candidates, available))
      }
    }
    name
  }, unname(wanted), rlang::names2(wanted)), use.names = FALSE)
}

# Enough draws for a check, without a matrix that grows as rows times all the draws.
checking_draws <- function(n_draws, n_rows) {
  evenly_spread(seq_len(n_draws), max(100, 2e6 %/% n_rows))
}

# The `observed` outcome, a draws x rows matrix of `simulated` ones, and their `rows` in the data.
replicate_outcome <- function(model, ypredict, data, outcome, intercept, parameters) {
  replicated <- if (is_own_fit(model)) {
    replicate_own(model, data, outcome, ypredict)
  } else {
    list(
      outcome = outcome, observed = stan_codes(data, outcome), rows = seq_len(nrow(data)),
      simulated = ypredict %||% replicate_stan(model, data, intercept, parameters)
    )
  }
  check_ypredict(replicated$simulated, length(replicated$observed))
  replicated
}

replicate_own <- function(fit, data, outcome, ypredict) {
  fit <- open_fit(fit)
  outcome <- resolve_response(fit, outcome)
  check_uncensored(fit, outcome)
  if (is.null(data)) {
    kept <- unimputed_rows(fit, outcome)
    people <- list(rows = fit$sample$rows[kept])
    observed <- observed_values(fit, outcome)[kept]
    simulate <- function(...) unname(pointwise_rows(fit, "draw", outcome, kept, ...))
  } else {
    people <- prepare_newdata(fit$sample, data, c(model_inputs(fit, outcome), outcome))
    single <- any_completed(fit)
    single$sample$data <- people$data
    observed <- observed_values(single, outcome)
    simulate <- function(...) pointwise(fit, "draw", outcome, people$data, ...)
  }
  draws <- checking_draws(nrow(fit$means), length(people$rows))
  list(
    outcome = outcome, observed = observed, rows = people$rows,
    simulated = ypredict %||% simulate(draws, resolve_seed(NULL))
  )
}

replicate_stan <- function(model, data, intercept, parameters) {
  if (predicts_itself(model)) {
    simulated <- rstantools::posterior_predict(model, newdata = data)
    return(simulated[checking_draws(nrow(simulated), nrow(data)), , drop = FALSE])
  }
  risks <- logistic_risks(model, data, intercept, parameters)
  array(stats::rbinom(length(risks), 1, risks), dim(risks))
}

# Draws x rows, for a Stan program that is a plain logistic regression on the named columns.
logistic_risks <- function(model, data, intercept, parameters) {
  model_draws(model)
  if (!rlang::is_named(parameters)) {
    stop_input(c(
      "A Stan fit needs {.arg ypredict}, or the parameter that belongs to each column.",
      i = "Name them by column, as in {.code c(age = \"bAGE\")}, and give the {.arg intercept}."
    ))
  }
  columns <- lapply(names(parameters), function(name) stan_codes(data, name))
  design <- do.call(cbind, c(columns, if (!is.null(intercept)) 1))
  wanted <- c(parameters, intercept)
  draws <- unclass(posterior::as_draws_matrix(draws_of_parameters(model, wanted, "var.param")))
  draws <- draws[checking_draws(nrow(draws), nrow(design)), wanted, drop = FALSE]
  stats::plogis(tcrossprod(draws, design))
}

# A column as the numbers that a Stan program was given: 0 and 1 for two categories.
stan_codes <- function(data, name) {
  check_data_frame(data)
  check_column_names(name, "outcome", single = TRUE)
  column <- plain_column(pick_columns(data, name)[[1]], name)
  if (anyNA(column)) {
    stop_input("{.var {name}} has missing values. Give the rows that the model was fitted to.")
  }
  if (is.double(column)) {
    return(as.double(column))
  }
  if (length(unique(column)) > 2) {
    stop_input("{.var {name}} has more than two categories. Give the numbers that Stan was given.")
  }
  values <- settle_column(column, NULL, name, "outcome", seq_along(column))$values
  if (is.factor(values)) as.integer(values) - 1 else values
}

check_ypredict <- function(ypredict, n_columns) {
  if (!is.matrix(ypredict) || !is.numeric(ypredict) || !ncol(ypredict) %in% n_columns) {
    stop_input(c(
      "{.arg ypredict} must be a matrix with a row for each draw and {n_columns[1]} columns, one for
       each row of the data.",
      x = if (is.matrix(ypredict)) "It is {nrow(ypredict)} by {ncol(ypredict)}."
    ))
  }
  if (!all(is.finite(ypredict))) {
    stop_input("The simulated outcomes hold missing or infinite values.")
  }
}

# `replicate_outcome()` for each of several models. The other lists are named by model.
replicate_outcomes <- function(models, ypredict, data, outcome, intercept, parameters) {
  models <- name_models(models)
  by_model <- list(ypredict = ypredict, intercept = intercept, parameters = parameters)
  for (argument in names(Filter(Negate(is.null), by_model))) {
    given <- by_model[[argument]]
    if (!is.list(given) || !rlang::is_named(given) || !all(names(given) %in% names(models))) {
      stop_input("The {argument} must be a list named by model: {.val {names(models)}}.")
    }
  }
  replicates <- Map(function(model, name) {
    replicate_outcome(model, ypredict[[name]], data, outcome, intercept[[name]], parameters[[name]])
  }, models, names(models))
  check_same_outcome(lapply(replicates, `[`, c("observed", "rows")))
  replicates
}

name_models <- function(models) {
  if (is_own_fit(models) || isS4(models) || predicts_itself(models)) {
    models <- list(models)
  }
  if (!rlang::is_bare_list(models) || length(models) == 0) {
    stop_argument("models", "a list of fits", models)
  }
  names <- rlang::names2(models)
  names[names == ""] <- paste("model", which(names == ""))
  stats::setNames(models, make.unique(names))
}

check_same_outcome <- function(outcomes) {
  differs <- !vapply(outcomes, identical, NA, outcomes[[1]])
  if (any(differs)) {
    stop_input(c(
      "{.val {names(outcomes)[1]}} and {.val {names(outcomes)[differs][1]}} were not fitted to the
       same outcome in the same rows, so they cannot be compared.",
      i = "Drop the rows that are incomplete for any model, and fit them all to the rest."
    ))
  }
}

# Unlike the package's other plots, CLRtools' are drawn as well as returned.
show_plot <- function(plot) {
  print(plot)
}
