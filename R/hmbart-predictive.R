# What the models of an hmbart() fit say of single observations.

# Each person's posterior mean of one of `model_roles`, in standardised units.
fitted_means <- function(model, people, role, cores) {
  input <- list(model = model, people = people, response = role)
  run_core("fitted_means", input, cores = cores, label = "Predicting")
}

# Adds HMBART's columns to the analysed ones, unless their names are taken: the propensity score,
# and the mediator's expected value under each exposure.
with_expected_values <- function(data, forests, people, propensity) {
  mediator_under <- function(arm) {
    people$exposure$values <- arm
    means <- fitted_means(forests$model, people, "mediator", forests$cores)
    trend <- people_trend(forests, "mediator", forests$sample$data)
    in_units(means, forests$scales$mediator) + trend
  }
  added <- align_rows(forests$sample, list2DF(list(
    ps = in_units(propensity, forests$scales$exposure),
    m0 = mediator_under(people$arms[[1]]), m1 = mediator_under(people$arms[[2]])
  )))
  free <- setdiff(names(added), names(data))
  data[free] <- added[free]
  data
}

response_role <- function(fit, response) {
  names(which(role_columns(fit$variables) == response))
}

#' @export
model_inputs.throughline_hmbart <- function(fit, response) {
  variables <- fit$variables
  c(variables$covariates, variables$exposure, setdiff(variables$mediators, response))
}

#' @export
pointwise.throughline_hmbart <- function(fit, quantity, response, data, draws, seed = 0) {
  role <- response_role(fit, response)
  means <- run_on_people("fitted_draws", fit, data, response = role, draws = draws - 1)
  scale <- fit$scales[[role]]
  means <- in_units(means, scale)
  if (!is.null(scale$trend)) {
    means <- means + rep(people_trend(fit, role, data), each = nrow(means))
  }
  if (quantity == "mean") {
    return(means)
  }
  errors <- if (scale$levels == 2) {
    binary_errors()
  } else {
    sigma <- scale$sd * error_scales(fit, role, data, draws)
    continuous_errors(sigma, fit$model[["df"]][[role]][draws])
  }
  means[] <- if (quantity == "draw") {
    with_r_seed(seed, errors$draw(means))
  } else {
    errors$log_lik(rep(as_codes(fit$sample, response, data[[response]]), each = nrow(means)), means)
  }
  means
}

# A few thousand rows at a time, so that memory does not grow as rows x draws.
#' @export
response_summaries.throughline_hmbart <- function(fit, response, data, prob) {
  parts <- lapply(split(seq_len(nrow(data)), seq_len(nrow(data)) %/% 4096), function(rows) {
    means <- pointwise(fit, "mean", response, subset_rows(data, rows), all_draws(fit))
    figures <- draw_limits(means, prob)
    cbind(figures[1], sd = apply(means, 2, stats::sd), figures[-1])
  })
  do.call(rbind, unname(parts))
}

# In standardised units: a value for each draw, or a matrix of draws by people.
error_scales <- function(fit, role, data, draws) {
  UseMethod("error_scales")
}

#' @export
error_scales.throughline_hmbart <- function(fit, role, data, draws) {
  fit$model$sigma[[role]][draws]
}

binary_errors <- function() {
  # Risks come in single precision, and may have been rounded to 0 or 1.
  smallest <- 1e-7
  list(
    draw = function(risks) stats::runif(length(risks)) < risks,
    log_lik = function(events, risks) log(pmax(abs(1 - events - risks), smallest))
  )
}

# `sigma` comes from `error_scales()`, and `df` has a value for each draw.
# Without `df` the errors are normal.
continuous_errors <- function(sigma, df) {
  list(
    draw = function(means) means + sigma * stats::rt(length(means), df %||% Inf),
    log_lik = function(values, means) {
      squares <- ((values - means) / sigma)^2
      peak <- stats::dt(0, df %||% Inf, log = TRUE) - log(sigma)
      peak - if (is.null(df)) squares / 2 else (df + 1) / 2 * log1p(squares / df)
    }
  )
}

#' @export
parameter_draws.throughline_hmbart <- function(fit) {
  columns <- role_columns(fit$variables)
  draws <- list()
  for (role in c("mediator", "outcome")) {
    sigma <- fit$model$sigma[[role]]
    draws[[paste0(columns[[role]], ":sigma")]] <- if (!is.null(sigma)) fit$scales[[role]]$sd * sigma
    draws[[paste0(columns[[role]], ":df")]] <- fit$model[["df"]][[role]]
  }
  do.call(cbind, draws)
}

#' @export
coef.throughline_hmbart <- function(object, ...) {
  stop_throughline(c(
    "Forests have no coefficients.",
    i = "Use {.fn mediation_effects} for the average effects, or {.fn predict} for each person's."
  ))
}
