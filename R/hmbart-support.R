# Whether the data leave the forests enough variation to tell the paths apart.

support_doubts <- function(coding, model) {
  variables <- coding$variables
  causes <- c(variables$exposure, variables$covariates)
  scale <- coding$scales$mediator
  left <- if (scale$levels == 0) {
    total <- stats::var(coding$sample$data[[variables$mediators]])
    mean((scale$sd * model$sigma$mediator)^2) / total
  }
  c(
    if (isTRUE(left < least_own_variation)) determined_words(variables$mediators, causes, left),
    thin_cell_doubt(coding, variables$mediators),
    perfect_predictor_doubt(coding$sample, variables$mediators, causes),
    perfect_predictor_doubt(coding$sample, variables$outcome, c(variables$mediators, causes))
  )
}

perfect_predictor_doubt <- function(sample, response, predictors) {
  if (is.null(sample$levels[[response]])) {
    return(NULL)
  }
  is_event <- as_codes(sample, response) == 1
  separates <- function(column) {
    if (is.factor(column)) {
      return(!any(tabulate(column[is_event], nlevels(column))[column[!is_event]] > 0))
    }
    ends <- rbind(range(column[is_event]), range(column[!is_event]))
    max(ends[, 1]) > min(ends[, 2])
  }
  perfect <- names(Filter(separates, sample$data[predictors]))
  if (length(perfect) > 0) {
    doubt("separation", c(
      "{.var {response}} is predicted perfectly by {.var {perfect}} (separation), so the effects",
      "rest on the prior. Leave out any column that it was computed from."
    ))
  }
}

# It does the effects no harm, but shares the credit for any moderation.
mention_aliased_covariates <- function(people, covariates) {
  owner <- people$covariate + 1
  # A factor's indicators add up to one, and a constant covariate has been named already.
  varies <- vapply(seq_along(owner), \(column) any(people$x[, column] != people$x[1, column]), NA)
  used <- which(varies & (duplicated(owner) | !duplicated(owner, fromLast = TRUE)))
  if (length(used) < 2 || length(used) >= nrow(people$x)) {
    return()
  }
  kept <- independent_basis(people$x[, used])$kept
  aliased <- covariates[setdiff(owner[used], owner[used[kept]])]
  if (length(aliased) > 0) {
    inform_throughline(
      "The other covariates determine {.var {aliased}}. The effects stand, but which of them
       moderates an effect cannot be told.",
      "throughline_message_aliased"
    )
  }
}
