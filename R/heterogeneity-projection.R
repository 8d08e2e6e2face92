#' Linear projection of an effect on moderators
#'
#' In every posterior draw, the people's effects are regressed on the moderators by least squares
#' (Woody, Carvalho and Murray 2021). The draws of the coefficients say how much the effect changes
#' with each moderator when the others are held fixed, whether or not the true shape is a line.
#' The intervals also allow for the people being a sample, so that a covariate that is correlated
#' with a true moderator by chance alone does not look like one.
#'
#' @inheritParams heterogeneity_arguments
#' @param moderators Names of covariates, or a one-sided formula in them such as
#'   `~ age * sex`. By default, all covariates.
#' @return A data frame with a row for each `effect` and `term`, and its `estimate`, `sd`, `lower`,
#'   `upper` and `p_positive`. Coefficients are in the data's units. Each factor is compared with
#'   its first level. A term that the others determine is left out, with a message.
#' @references Woody S, Carvalho CM, Murray JS (2021). Model interpretation through
#'   lower-dimensional posterior summarization. *Journal of Computational and Graphical
#'   Statistics* 30, 144-161.
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' project_effects(fit, "NIE")
#' @export
project_effects <- function(fit, effects = c("NDE", "NIE"), moderators = NULL, prob = 0.95) {
  check_reading_arguments(fit, "project_effects", effects, prob)
  design <- projection_design(fit, moderators)
  basis <- independent_basis(design)
  aliased <- colnames(design)[-basis$kept]
  if (ncol(design) > length(basis$kept)) {
    inform_throughline("Left out {.var {aliased}}, which the other terms determine.")
  }
  slopes <- diag(1 / basis$scale, length(basis$kept))
  reading <- rbind(c(1, -basis$centre / basis$scale), cbind(0, slopes))
  sums <- effect_sums(fit, basis$columns, effects)
  table <- stack_effects(effects, function(effect) {
    cbind(
      term = c("(Intercept)", colnames(design)[basis$kept]),
      read_projection(fit, effect, basis, sums[[effect]], reading, prob)
    )
  })
  structure(table, class = c("throughline_projection", "data.frame"))
}

#' @export
print.throughline_projection <- function(x, ...) {
  table <- as.data.frame(x)
  if (nrow(table) == 0 || ...length() > 0) {
    return(NextMethod())
  }
  # Each coefficient has its own units, and so its own digits.
  text <- do.call(rbind, lapply(split(table, seq_len(nrow(table))), format_columns))
  writeLines(table_lines(text, !vapply(table, is.numeric, NA)))
  invisible(x)
}

# The model matrix without its intercept.
projection_design <- function(fit, moderators) {
  if (inherits(moderators, "formula")) {
    terms <- stats::terms(moderators, allowDotAsName = TRUE)
    if (attr(terms, "response") == 1 || attr(terms, "intercept") == 0) {
      stop_throughline(
        "{.arg moderators} must be a one-sided formula with an intercept, as in {.code ~ age}.",
        "throughline_error_argument"
      )
    }
    named <- all.vars(moderators)
    columns <- moderator_columns(fit, if (!"." %in% named) named)
  } else {
    columns <- moderator_columns(fit, moderators)
    moderators <- ~.
  }
  # A factor with one level has no contrasts.
  columns[] <- lapply(columns, function(column) if (nlevels(column) == 1) 0 else column)
  design <- tryCatch(
    {
      frame <- stats::model.frame(moderators, columns, na.action = stats::na.pass)
      contrasts <- lapply(Filter(is.factor, frame), function(column) "contr.treatment")
      stats::model.matrix(stats::terms(frame), frame, if (length(contrasts) > 0) contrasts)
    },
    error = function(error) {
      stop_throughline("{.arg moderators} cannot be evaluated.", parent = error)
    }
  )
  broken <- colnames(design)[colSums(!is.finite(design)) > 0]
  if (length(broken) > 0) {
    stop_throughline("{.var {broken}} in {.arg moderators} {?is/are} not finite for everyone.")
  }
  design[, -1, drop = FALSE]
}

# How the mean effect and its sums with each column would vary from one sample of people to the
# next, because of the part of the effect that the columns do not explain. Without this, a chance
# correlation with a true moderator would pass for moderation.
sampling_covariance <- function(basis, estimate) {
  crossprod(cbind(1 / length(estimate), basis$columns) * projection_residuals(basis, estimate))
}

# Summaries of linear functions of an effect's projection, from its `sums` with the basis. Each row
# of `reading` weights the mean effect and then the slopes of the basis.
read_projection <- function(fit, effect, basis, sums, reading, prob) {
  reading <- cbind(reading[, 1], reading[, -1, drop = FALSE] %*% solve(basis$gram))
  draws <- cbind(effect_draws(fit, "all")[, effect], sums)
  covariance <- sampling_covariance(basis, person_estimates(fit, effect)$estimate)
  noise <- stats::qnorm(stats::ppoints(nrow(draws)))[rank(even_scatter(seq_len(nrow(draws))))]
  blocks <- split(seq_len(nrow(reading)), seq_len(nrow(reading)) %/% 1000)
  summaries <- lapply(unname(blocks), function(block) {
    weights <- reading[block, , drop = FALSE]
    sampling_sd <- sqrt(pmax(rowSums((weights %*% covariance) * weights), 0))
    summarise_columns(tcrossprod(draws, weights) + outer(noise, sampling_sd), 1, prob)
  })
  do.call(rbind, summaries)[c("estimate", "sd", "lower", "upper", "p_positive")]
}
