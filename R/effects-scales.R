# From draws of potential-outcome means to draws of effects, on each scale.

effect_scales <- c("difference", "ratio", "odds_ratio", "excess_ratio", "proportion")

# Ratios are contrasts of logarithms or logits, so that their paths multiply to the total.
is_multiplicative <- function(scale) {
  scale %in% c("ratio", "odds_ratio")
}

# A quotient's mean is ruled by its few largest draws, and may not exist. Its median is inverted
# when the contrast is reversed.
scale_centre <- function(scale) {
  if (scale == "difference") "mean" else "median"
}

# Draws x estimands. Multiplicative effects come as their logarithms.
contrast_draws <- function(means, weights, scale = "difference") {
  totals <- means[, total_worlds(colnames(means)), drop = FALSE]
  values <- means[, rownames(weights), drop = FALSE]
  if (scale %in% c("ratio", "odds_ratio", "excess_ratio")) {
    check_ratio_defined(cbind(values, totals), scale)
  }
  if (is_multiplicative(scale)) {
    values <- if (scale == "ratio") log(values) else stats::qlogis(values)
  }
  draws <- values %*% weights
  # An effect that the model rules out is zero, not rounding error with an R-hat of its own.
  rounding <- 256 * .Machine$double.eps * rowMeans(abs(values))
  draws[, which(colSums(!(abs(draws) <= rounding & is.finite(draws))) == 0)] <- 0
  switch(scale,
    excess_ratio = draws / totals[, 1],
    proportion = draws / (totals[, 2] - totals[, 1]),
    difference = ,
    ratio = ,
    odds_ratio = draws,
    stop_unknown(scale)
  )
}

check_ratio_defined <- function(means, scale) {
  limit <- if (scale == "odds_ratio") 1 else Inf
  outside <- rowSums(means <= 0 | means >= limit, na.rm = TRUE) > 0
  if (any(outside)) {
    stop_throughline(c(
      "{.code scale = \"{scale}\"} needs mean outcomes
       {if (limit == 1) 'between 0 and 1' else 'above 0'}, and {sum(outside)} of the
       {length(outside)} draws {cli::qty(sum(outside))}{?has/have} one that is not.",
      i = "Use {.code scale = \"difference\"}, or a {.arg family} that keeps the outcome in range."
    ), "throughline_error_scale")
  }
}

check_scale_suits <- function(scale, type, fit) {
  problem <- if (type == "means" && scale != "difference") {
    "Potential-outcome means are not contrasts, so they take no {.arg scale}."
  } else if (type == "four_way" && is_multiplicative(scale)) {
    "The four parts add up and do not multiply: use {.code scale = \"excess_ratio\"}."
  } else if (scale == "proportion" && n_mediators(fit) == 0) {
    "A proportion of the total effect needs a fit with a mediator."
  }
  if (!is.null(problem)) {
    stop_usage(problem)
  }
}

# Why shares of the total cannot be read as proportions, if they cannot.
proportion_doubts <- function(means, weights, prob) {
  total <- drop(means[, total_worlds(colnames(means)), drop = FALSE] %*% c(-1, 1))
  limits <- summarise_columns(total, 1, prob)
  opposed <- colMeans(contrast_draws(means, weights)) / limits$estimate < -0.01
  if (isTRUE(limits$lower <= 0 && limits$upper >= 0)) {
    doubt("proportion", c(
      "The total effect may be zero (its {percent(prob)} interval is {format_interval(limits)}),",
      "so a proportion of it means nothing. Report the effects themselves."
    ))
  } else if (any(opposed, na.rm = TRUE)) {
    doubt("proportion", c(
      "{unique(names(which(opposed)))} {?is/are} estimated to act against the total effect, so the",
      "shares are not proportions between 0 and 1. Report the effects themselves."
    ))
  }
}

# As in "differences in the risk of caries = 1".
scale_words <- function(fit, scale) {
  outcome <- outcome_words(fit)
  switch(scale,
    difference = paste("differences in the", outcome),
    ratio = paste("ratios of the", outcome),
    odds_ratio = paste("odds ratios for the", outcome),
    excess_ratio = paste("excess ratios (ratio - 1) of the", outcome),
    proportion = paste("proportions of the total difference in the", outcome),
    stop_unknown(scale)
  )
}

outcome_words <- function(fit) {
  scale <- outcome_scale(fit)
  if (is_survival_fit(fit)) {
    return(paste0(scale, " (", fit$variables$outcome, ")"))
  }
  event <- if (scale == "risk") event_level(fit)
  words <- paste(scale, "of", paste(c(fit$variables$outcome, event), collapse = " = "))
  unit <- if (scale == "mean") fit$sample$units[[fit$variables$outcome]]
  if (is.null(unit)) words else paste0(words, " (", if (unit == "dates") "days" else unit, ")")
}

is_survival_fit <- function(fit) {
  is_survival(fit$sample$data[[fit$variables$outcome]])
}
