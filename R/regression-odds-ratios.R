#' Coefficients and odds ratios
#'
#' The outcome model's coefficients and conditional odds ratios, per SD of each continuous variable
#' and in the data's units. The exposure's rows come first and print apart. The other terms are
#' there to remove bias from the exposure's, and are not the causal effects of their own variables:
#' reading them so is the "Table 2 fallacy".
#'
#' These odds ratios compare people who are alike in the other terms. The marginal one of
#' `mediation_effects(fit, scale = "odds_ratio")` compares two versions of the whole sample, and is
#' usually nearer 1. A term that is also in an interaction holds where its partner is at its mean
#' (per SD) or zero (per unit).
#'
#' @param fit A fit of [dag_bayes_logit()], or of [bayes_med_ordered()] with a logistic outcome.
#' @param prob The probability of the intervals.
#' @return A data frame with the `term`; its `role`, `"exposure"` or `"other"`; what the figures are
#'   `per`; the `coefficient`'s posterior mean and `sd`; the `odds_ratio`, which is the exponential
#'   of that mean, with its `lower` and `upper` limits; and `p_positive`, the probability that it
#'   exceeds 1.
#' @family reading a fit
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", iter = 1000, seed = 1
#' )
#' odds_ratios(fit)
#' @export
odds_ratios <- function(fit, prob = 0.95) {
  check_fit(fit)
  check_number(prob, "prob", above = 0, below = 1)
  if (!has_logistic_outcome(fit)) {
    stop_throughline("Odds ratios of coefficients need a logistic regression for the outcome.")
  }
  uses <- column_uses(outcome_model(completed_fits(fit)[[1]])$design)[-1]
  table <- rbind(odds_ratio_rows(fit, uses, TRUE, prob), odds_ratio_rows(fit, uses, FALSE, prob))
  table <- table[order(table$role, match(table$term, names(uses))), ]
  row.names(table) <- NULL
  structure(table, prob = prob, class = c("throughline_odds_ratios", "data.frame"))
}

has_logistic_outcome <- function(fit) {
  fitted_by(fit, "throughline_regression") &&
    identical(outcome_model(completed_fits(fit)[[1]])$family$name, "logistic")
}

# `uses` names the columns behind each term. Terms of categories alone have no row per SD.
odds_ratio_rows <- function(fit, uses, standardized, prob) {
  data <- fit$sample$data
  continuous <- setdiff(names(Filter(is.double, data)), names(fit$sample$pairs))
  by_fit <- lapply(completed_fits(fit), coefficient_draws, standardized = standardized)
  uses <- uses[names(uses) %in% Reduce(intersect, lapply(by_fit, colnames))]
  if (standardized) {
    uses <- Filter(function(columns) any(columns %in% continuous), uses)
  }
  if (length(uses) == 0) {
    return(NULL)
  }
  draws <- bind_draws(by_fit, function(own) own[, names(uses), drop = FALSE])
  figures <- summarise_for_fit(fit, draws, prob)
  per <- unlist(Map(term_unit, names(uses), uses, list(data), standardized))
  holds_exposure <- vapply(uses, function(columns) fit$variables$exposure %in% columns, NA)
  data.frame(
    term = names(uses), role = ifelse(holds_exposure, "exposure", "other"), per = per,
    coefficient = figures$estimate, sd = figures$sd, odds_ratio = exp(figures$estimate),
    lower = exp(figures$lower), upper = exp(figures$upper), p_positive = figures$p_positive
  )
}

term_unit <- function(term, columns, data, standardized) {
  column <- data[[columns[1]]]
  is_term <- function(suffix) gsub("`", "", term) %in% gsub("`", "", paste0(columns[1], suffix))
  if (standardized) {
    if (is_term("")) paste0("SD (", format_values(signif(stats::sd(column), 3)), ")") else "SD"
  } else if (is.factor(column) && is_term(levels(column))) {
    paste("change from", levels(column)[1])
  } else {
    "unit"
  }
}

#' @export
print.throughline_odds_ratios <- function(x, ...) {
  if (is.null(attr(x, "prob")) || ncol(x) != 9 || ...length() > 0) {
    return(NextMethod())
  }
  sections <- odds_ratio_sections(x)
  for (heading in names(sections)) {
    write_heading(heading)
    write_table(sections[[heading]])
  }
  invisible(x)
}

odds_ratio_headings <- c(exposure = "The exposure", other = "Other terms: not causal effects")

# Each row has digits of its own, since a coefficient per unit can be of any size.
odds_ratio_sections <- function(table) {
  by_row <- function(column, spread) unlist(Map(format_figures, table[[column]], spread))
  ratio <- function(column) by_row(column, pmin(table$odds_ratio * table$sd, 0.5))
  text <- data.frame(
    term = table$term, per = table$per, coefficient = by_row("coefficient", table$sd),
    sd = by_row("sd", table$sd), "odds ratio" = ratio("odds_ratio"), check.names = FALSE
  )
  text[[paste(
    percent(attr(table, "prob")), "interval"
  )]] <- paste(ratio("lower"), "to", ratio("upper"))
  sections <- split(text, table$role)
  headings <- c(exposure = "Conditional odds ratio of the exposure", odds_ratio_headings["other"])
  stats::setNames(sections, headings[names(sections)])
}
