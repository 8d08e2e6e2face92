# What a fit says of single observations: its likelihood, its predictions, and checks of them.

# Each subclass gives a matrix with a row for each of `draws` and a column for each row of `data`,
# which is cleaned as `fit$sample$data` is. `quantity` is "log_lik", "mean" or "draw"; values of a
# two-valued or ordinal response are its codes.
pointwise <- function(fit, quantity, response, data, draws, seed = 0) {
  UseMethod("pointwise")
}

# The columns that the model of `response` reads, other than the response.
model_inputs <- function(fit, response) {
  UseMethod("model_inputs")
}

#' Predictions and likelihoods for single observations
#'
#' These describe how well one model of a fit predicts its variable, given the observed values of
#' that model's predictors. They are no causal effects: see [mediation_effects()] for those.
#'
#' @param object,x A fit.
#' @param newdata A data frame of other people. By default, the rows that were analysed.
#' @param response The outcome, by default, or a mediator.
#' @param ndraws How many draws to use, spread evenly over the chains. By default, all; in
#'   `pp_check()`, as many as suit the plot.
#' @param seed A whole number, or `NULL` to take one from R's generator.
#' @param observations For `loo()`, the size of a random sample of rows from which to estimate
#'   the total, which is much quicker on large data. By default, every row.
#' @param type The name of a bayesplot function without its `ppc_`, such as `"stat"`. The default
#'   is `"bars"` for a variable with few values and `"dens_overlay"` otherwise.
#' @param ... For `loo()` and `pp_check()`, arguments of the loo or bayesplot function.
#' @return `log_lik()`, `posterior_epred()` and `posterior_predict()` give a matrix of draws by
#'   complete rows: log-likelihoods, means and simulated values. Two-valued variables are coded
#'   0 and 1. `loo()` and `waic()` give the objects of the loo package, and `pp_check()` a ggplot.
#' @family model checks
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' loo(fit)
#' pp_check(fit, response = "ohi")
#' @name predictive
NULL

#' @importFrom rstantools log_lik
#' @export
rstantools::log_lik

#' @importFrom rstantools posterior_epred
#' @export
rstantools::posterior_epred

#' @importFrom rstantools posterior_predict
#' @export
rstantools::posterior_predict

#' @importFrom rstantools prior_summary
#' @export
rstantools::prior_summary

#' @importFrom loo loo
#' @export
loo::loo

#' @importFrom loo waic
#' @export
loo::waic

#' @rdname predictive
#' @export
log_lik.throughline_fit <- function(object, newdata = NULL, response = NULL, ndraws = NULL, ...) {
  check_dots_empty(...)
  pointwise_matrix(object, "log_lik", newdata, response, ndraws)
}

#' @rdname predictive
#' @export
posterior_epred.throughline_fit <- function(object, newdata = NULL, response = NULL,
                                            ndraws = NULL, ...) {
  check_dots_empty(...)
  pointwise_matrix(object, "mean", newdata, response, ndraws)
}

#' @rdname predictive
#' @export
posterior_predict.throughline_fit <- function(object, newdata = NULL, response = NULL,
                                              ndraws = NULL, seed = NULL, ...) {
  check_dots_empty(...)
  pointwise_matrix(object, "draw", newdata, response, ndraws, resolve_seed(seed))
}

pointwise_matrix <- function(fit, quantity, newdata, response, ndraws, seed = 0) {
  fit <- open_fit(fit)
  response <- resolve_response(fit, response)
  draws <- spread_draws(fit, ndraws)
  if (is.null(newdata)) {
    rows <- unimputed_rows(fit, if (quantity == "log_lik") response)
    return(pointwise_rows(fit, quantity, response, rows, draws, seed))
  }
  columns <- c(model_inputs(fit, response), if (quantity == "log_lik") response)
  people <- prepare_newdata(fit$sample, newdata, columns)
  check_memory(16 * length(draws) * nrow(people$data), "a matrix of draws by rows")
  values <- pointwise(fit, quantity, response, people$data, draws, seed)
  colnames(values) <- people$rows
  values
}

# `pointwise()` for some of the analysed `rows`, as each draw's own completed data set has them.
pointwise_rows <- function(fit, quantity, response, rows, draws, seed = 0) {
  check_memory(16 * length(draws) * length(rows), "a matrix of draws by rows")
  values <- in_each_draw(fit, draws, seed, function(single, draws, seed) {
    pointwise(single, quantity, response, subset_rows(single$sample$data, rows), draws, seed)
  })
  colnames(values) <- fit$sample$rows[rows]
  values
}

resolve_response <- function(fit, response) {
  responses <- c(fit$variables$outcome, fit$variables$mediators)
  check_choice(response %||% responses[[1]], "response", responses)
}

spread_draws <- function(fit, ndraws) {
  total <- nrow(fit$means)
  check_count(ndraws %||% total, "ndraws", max = total)
  evenly_spread(seq_len(total), ndraws %||% total)
}

#' @rdname predictive
#' @export
loo.throughline_fit <- function(x, response = NULL, observations = NULL, ...) {
  x <- open_fit(x)
  response <- resolve_response(x, response)
  scored <- unimputed_rows(x, response)
  of_rows <- function(rows, draws = spread_draws(x, NULL)) {
    unname(pointwise_rows(x, "log_lik", response, scored[rows], draws))
  }
  if (is.null(observations)) {
    check_memory(
      48 * nrow(x$means) * length(scored), "loo() of every row, without `observations`,"
    )
    values <- of_rows(seq_along(scored))
    return(loo::loo(values, r_eff = likelihood_efficiency(x, values), ...))
  }
  if (inherits(observations, "psis_loo_ss")) {
    sampled <- loo::obs_idx(observations)
  } else {
    check_count(observations, "observations", min = 2, max = length(scored))
    sampled <- sort(sample.int(length(scored), observations))
  }
  check_memory(48 * nrow(x$means) * length(sampled), "loo() of that many `observations`")
  # loo asks for a row at a time, and for a rough score of every row by passing one draw.
  values <- of_rows(sampled)
  rough <- colMeans(of_rows(seq_along(scored), spread_draws(x, min(50, nrow(x$means)))))
  of_row <- function(data_i, draws) {
    if (nrow(draws) == 1) {
      return(rough[data_i])
    }
    if (data_i %in% sampled) values[, match(data_i, sampled)] else drop(of_rows(data_i))
  }
  result <- suppressMessages(loo::loo_subsample(
    of_row,
    data = matrix(seq_along(scored)), draws = matrix(seq_len(nrow(x$means))),
    observations = sampled, estimator = "diff_srs", r_eff = likelihood_efficiency(x, values), ...
  ))
  structure(result, class = c("throughline_loo_subsample", class(result)))
}

# Of subsamples, loo gives each difference with the opposite sign to that of all rows.
#' @exportS3Method loo::loo_compare
loo_compare.throughline_loo_subsample <- function(x, ...) {
  compare_loos(list(x, ...))
}

compare_loos <- function(results) {
  comparison <- loo::loo_compare(results)
  comparison[, "elpd_diff"] <- comparison[, "elpd_loo"] - comparison[1, "elpd_loo"]
  comparison
}

#' @rdname predictive
#' @export
waic.throughline_fit <- function(x, response = NULL, ...) {
  loo::waic(log_lik(x, response = response, ...))
}

# The rows share one posterior and mix alike, so a few of them stand for all.
likelihood_efficiency <- function(fit, values) {
  some <- values[, evenly_spread(seq_len(ncol(values)), 20), drop = FALSE]
  stats::median(summarise_for_fit(fit, exp(some))$ess, na.rm = TRUE) / nrow(values)
}

# Importing bayesplot's generic would load ggplot2 with the package.
#' @rdname predictive
#' @export
pp_check <- function(object, ...) {
  bayesplot::pp_check(object, ...)
}

#' @rdname predictive
#' @exportS3Method bayesplot::pp_check
pp_check.throughline_fit <- function(object, type = NULL, response = NULL, ndraws = NULL,
                                     seed = NULL, ...) {
  object <- open_fit(object)
  response <- resolve_response(object, response)
  check_uncensored(object, response)
  rows <- unimputed_rows(object, response)
  observed <- observed_values(object, response)[rows]
  few_values <- all(observed == round(observed)) && length(unique(observed)) <= 15
  simulate <- function(count) {
    count <- min(count, nrow(object$means), ceiling(2e6 / length(observed)) + 4)
    draws <- spread_draws(object, ndraws %||% count)
    pointwise_rows(object, "draw", response, rows, draws, resolve_seed(seed))
  }
  if (is.null(type)) {
    counts <- few_values && all(simulate(1) %% 1 == 0)
    type <- if (counts) "bars" else "dens_overlay"
  }
  type <- check_choice(type, "type", sub("^ppc_", "", bayesplot::available_ppc()))
  plot <- getExportedValue("bayesplot", paste0("ppc_", type))
  simulated <- simulate(if (grepl("^(bars|stat|intervals|ribbon|rootogram)", type)) 500 else 30)
  plot(observed, simulated, ...) + ggplot2::labs(subtitle = response)
}

check_uncensored <- function(fit, response) {
  if (is_survival(fit$sample$data[[response]])) {
    stop_throughline("Simulated survival times are not censored, so they cannot be compared.")
  }
}

# The observed response, coded as `pointwise()` codes it.
observed_values <- function(fit, response) {
  UseMethod("observed_values")
}

#' @export
observed_values.throughline_fit <- function(fit, response) {
  as_codes(fit$sample, response)
}
