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
project_effects <- function(fit, effects = NULL, moderators = NULL, prob = 0.95) {
  fit <- open_fit(fit)
  effects <- resolve_effects(fit, effects)
  check_prob(prob)
  design <- projection_design(fit, moderators)
  basis <- independent_basis(design)
  aliased <- colnames(design)[-basis$kept]
  if (ncol(design) > length(basis$kept)) {
    inform_throughline("Left out {.var {aliased}}, which the other terms determine.")
  }
  slopes <- diag(1 / basis$scale, length(basis$kept))
  reading <- rbind(c(1, -basis$centre / basis$scale), cbind(0, slopes))
  projections <- project_on(with_people(fit, effects), rlang::rep_named(effects, list(basis)))
  table <- stack_effects(effects, function(effect) {
    cbind(
      term = c("(Intercept)", colnames(design)[basis$kept]),
      read_projection(projections[[effect]], reading, prob)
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
      stop_usage(
        "{.arg moderators} must be a one-sided formula with an intercept, as in {.code ~ age}."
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

# `bases` is a list named by effect. Gives for each the `draws` of its least-squares intercept and
# slopes, and the `covariance` by which those would vary from one sample of people to the next
# because of the part of the effect that the columns do not explain. Without that, a chance
# correlation with a true moderator would pass for moderation.
project_on <- function(fit, bases) {
  distinct <- unique(unname(bases))
  solved <- lapply(distinct, function(basis) {
    stack_draws(lapply(stacked_rows(fit), function(rows) {
      design <- cbind(1, basis$columns[rows, , drop = FALSE])
      # The stack's columns are independent, but need not be in every imputation.
      design %*% solve(crossprod(design) + diag(1e-14, ncol(design)), tol = 0)
    }))
  })
  weights <- lapply(bases, \(basis) solved[[Position(\(own) identical(own, basis), distinct)]])
  Map(function(draws, weights, basis, effect) {
    residuals <- projection_residuals(basis, stacked_estimates(fit, effect))
    # A slope that the models rule out is zero, not rounding error.
    size <- colMeans(abs(draws)) * c(sqrt(nrow(weights)), rep(1, ncol(draws) - 1))
    is_zero <- which(size < 1e-10 * max(size))
    draws[, is_zero] <- 0
    weights[, is_zero] <- 0
    list(draws = draws, covariance = crossprod(weights * residuals) / n_completed(fit))
  }, own_sums(fit, weights), weights, bases, names(bases))
}

# Summaries of linear functions of a projection. Each row of `reading` weights the intercept and
# then the slopes.
read_projection <- function(projection, reading, prob) {
  noise <- drop(sampling_noise(nrow(projection$draws), 1))
  blocks <- split(seq_len(nrow(reading)), seq_len(nrow(reading)) %/% 1000)
  summaries <- lapply(unname(blocks), function(block) {
    weights <- reading[block, , drop = FALSE]
    sampling_sd <- sqrt(pmax(rowSums((weights %*% projection$covariance) * weights), 0))
    summarise_columns(tcrossprod(projection$draws, weights) + outer(noise, sampling_sd), 1, prob)
  })
  do.call(rbind, summaries)[c("estimate", "sd", "lower", "upper", "p_positive")]
}
