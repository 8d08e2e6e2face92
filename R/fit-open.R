# The one door to a fit: everything that reads one calls this first, and goes on with what it
# returns. That is a whole fit in the present format.
open_fit <- function(fit) {
  check_fit(fit)
  for (single in completed_fits(fit)) {
    check_models(single)
  }
  if (fit$format < fit_format) migrate_fit(fit) else fit
}

# Each subclass checks the parts that only it has.
check_models <- function(fit) {
  UseMethod("check_models")
}

#' @export
check_models.throughline_fit <- function(fit) {
  invisible()
}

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
    stop_damaged(names(which(!intact))[1])
  }
}

stop_damaged <- function(field) {
  stop_throughline(c(
    "This fit is damaged: its {.field {field}} field is missing or altered.",
    i = "Fit it again."
  ), "throughline_error_fit")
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
      identical(stored_worlds(n_mediators(fit)), colnames(fit$means))
  },
  population_means = function(fit) {
    fit$format == 1 || identical(attributes(fit$population_means), attributes(fit$means))
  },
  imputations = function(fit) {
    draws <- vapply(completed_fits(fit), function(single) nrow(single$means), 0)
    inherits(fit, "throughline_pooled") == (length(draws) > 1) && sum(draws) == nrow(fit$means)
  },
  doubts = function(fit) is.null(fit$doubts) || is.character(fit$doubts)
)

#' @export
#' @importFrom stats nobs
nobs.throughline_fit <- function(object, ...) {
  length(open_fit(object)$sample$rows)
}
