# An hmbart() fit in words.

# Each method gives sentences on its models and priors, for the Methods paragraph.
model_sentences <- function(fit) {
  UseMethod("model_sentences")
}

# Each method gives a data frame of text, with the columns `model`, `parameter` and `prior`.
prior_table <- function(fit) {
  UseMethod("prior_table")
}

#' @export
prior_summary.throughline_hmbart <- function(object, ...) {
  check_dots_empty(...)
  prior_table(open_fit(object))
}

#' @export
describe_model.throughline_hmbart <- function(fit) {
  family <- function(role) {
    kind <- if (fit$scales[[role]]$levels == 2) "probit" else "continuous"
    paste0(role_columns(fit$variables)[[role]], " (", kind, ")")
  }
  c(
    paste0("Heterogeneous mediation by Bayesian forests (", fit$model$method, " method)"),
    paste0(
      "Forests for ", family("mediator"), " and ", family("outcome"), ", given ",
      covariate_words(fit$variables$covariates), "."
    ),
    if (!is.null(fit$cross_validation)) paste0("Cross-validation chose ", tuning_words(fit), "."),
    if (fit$scales$exposure$levels == 2) propensity_words(fit),
    paste0(
      "The effects below are averages. predict() gives each person's",
      if (!is.null(fit$shrinkage)) ", shrunk towards those of similar people", "."
    )
  )
}

covariate_words <- function(covariates) {
  if (length(covariates) %in% 1:8) {
    paste(covariates, collapse = ", ")
  } else {
    paste(if (length(covariates) == 0) "no" else length(covariates), "covariates")
  }
}

propensity_words <- function(fit) {
  name <- fit$variables$exposure
  levels <- fit$sample$levels[[name]]
  values <- fit$sample$pairs[[name]] %||% levels
  exposed <- match(fit$contrast$exposed, values)
  chances <- if (exposed == 2) fit$propensity else 1 - fit$propensity
  sprintf(
    "People's chance of %s = %s ranges from %.2f to %.2f.",
    name, levels[exposed], min(chances), max(chances)
  )
}

tuning_words <- function(fit) {
  tuned <- setdiff(names(fit$cross_validation), model_roles)
  words <- vapply(model_roles, function(role) {
    shown <- if (fit$scales[[role]]$levels > 0) setdiff(tuned, c("nu", "q")) else tuned
    paste(shown, "=", number_text(unlist(fit$tuning[[role]][shown])), collapse = ", ")
  }, "")
  paste(words, "for", role_columns(fit$variables), collapse = "; ")
}

#' @export
describe_methods.throughline_hmbart <- function(fit) {
  c(
    model_sentences(fit),
    if (!is.null(fit$cross_validation)) {
      paste0("Five-fold cross-validation chose ", tuning_words(fit), ".")
    },
    if (!is.null(fit$shrinkage)) {
      paste(
        "Individual estimates, but not the average effects, were shrunk by empirical Bayes within",
        "clusters of about", number_text(fit$shrinkage$cluster_size),
        "people with similar covariates."
      )
    },
    "The posterior was sampled by Bayesian backfitting."
  )
}

#' @export
vcov.throughline_hmbart <- function(object, ...) {
  stats::coef(object)
}
