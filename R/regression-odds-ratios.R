#' Coefficients and odds ratios
#'
#' The outcome model's coefficients and conditional odds ratios, per SD of each continuous variable
#' and in the data's units. The exposure's rows come first and print apart. The other terms are
#' there to remove bias from the exposure's, and are not the causal effects of their own variables:
#' reading them so is the "Table 2 fallacy".
#'
#' The first row is the fit's contrast, whatever the exposure's coding or terms. If it interacts,
#' that is its average log odds ratio over the people. A categorical exposure's interactions follow
#' the contrast too, and a continuous one's terms are also given as slopes.
#'
#' These odds ratios compare people who are alike in the other terms. The marginal one of
#' `mediation_effects(fit, scale = "odds_ratio")` compares two versions of the whole sample, and is
#' usually nearer 1. Any other term that is also in an interaction holds where its partner is at its
#' mean (per SD) or zero (per unit).
#'
#' @param fit A fit of [dag_bayes_logit()], or of [bayes_med_ordered()] with a logistic outcome.
#' @param prob The probability of the intervals.
#' @return A data frame with the `term`; its `role`, `"exposure"` or `"other"`; what the figures are
#'   `per`; the `coefficient`'s posterior median and `sd`; the `odds_ratio`, which is its
#'   exponential, with its `lower` and `upper` limits; and `p_positive`, the probability that it
#'   exceeds 1.
#' @family reading a fit
#' @examples
#' fit <- dag_bayes_logit(glow_simulated, "age -> { weight fracture }; weight -> fracture",
#'   exposure = "weight", outcome = "fracture", iter = 1000, seed = 1
#' )
#' odds_ratios(fit)
#' @export
odds_ratios <- function(fit, prob = 0.95) {
  fit <- open_fit(fit)
  check_prob(prob)
  if (!has_logistic_outcome(fit)) {
    stop_throughline("Odds ratios of coefficients need a logistic regression for the outcome.")
  }
  uses <- column_uses(outcome_model(any_completed(fit))$design)[-1]
  if (fit$contrast$kind == "levels") {
    uses <- Filter(function(columns) !fit$variables$exposure %in% columns, uses)
  }
  table <- rbind(odds_ratio_rows(fit, uses, TRUE, prob), odds_ratio_rows(fit, uses, FALSE, prob))
  if (!is.null(table)) {
    table <- table[order(table$role, match(table$term, names(uses))), ]
  }
  table <- rbind(contrast_rows(fit, prob), table)
  table <- table[!duplicated(table[c("term", "per")]), ]
  row.names(table) <- NULL
  structure(table, prob = prob, class = c("throughline_odds_ratios", "data.frame"))
}

has_logistic_outcome <- function(fit) {
  fitted_by(fit, "throughline_regression") &&
    identical(outcome_model(any_completed(fit))$family$name, "logistic")
}

# `uses` names the columns behind each term. Terms of categories alone have no row per SD.
odds_ratio_rows <- function(fit, uses, standardized, prob) {
  data <- fit$sample$data
  continuous <- setdiff(names(Filter(is.double, data)), names(fit$sample$pairs))
  draws <- pool_draws(fit, function(single) coefficient_draws(single, standardized = standardized))
  uses <- uses[names(uses) %in% colnames(draws)]
  if (standardized) {
    uses <- Filter(function(columns) any(columns %in% continuous), uses)
  }
  if (length(uses) == 0) {
    return(NULL)
  }
  draws <- draws[, names(uses), drop = FALSE]
  per <- unlist(Map(term_unit, names(uses), uses, list(data), standardized))
  holds_exposure <- vapply(uses, function(columns) fit$variables$exposure %in% columns, NA)
  odds_ratio_figures(names(uses), ifelse(holds_exposure, "exposure", "other"), per, draws, prob)
}

odds_ratio_figures <- function(term, role, per, draws, prob) {
  figures <- summarise_columns(draws, 1, prob, "median")
  data.frame(
    term = term, role = role, per = per,
    coefficient = figures$estimate, sd = figures$sd, odds_ratio = exp(figures$estimate),
    lower = exp(figures$lower), upper = exp(figures$upper), p_positive = figures$p_positive
  )
}

contrast_rows <- function(fit, prob) {
  weights <- lapply(completed_fits(fit), contrast_weights)
  terms <- Reduce(intersect, lapply(weights, colnames))
  draws <- stack_draws(bind = draws_binder(fit), Map(function(single, own) {
    draws <- coefficient_draws(single)[, rownames(own), drop = FALSE] %*% own[, terms, drop = FALSE]
    draws[, 1] <- draws[, 1] + attr(own, "offset") + added_change(single)
    draws
  }, completed_fits(fit), weights))
  labels <- vapply(terms, contrast_row_label, c("", ""), weights[[1]], fit, USE.NAMES = FALSE)
  odds_ratio_figures(labels[1, ], "exposure", labels[2, ], draws, prob)
}

# For each draw, how the contrast changes the added curves and products, on average.
added_change <- function(fit) {
  model <- outcome_model(fit)
  exposure <- fit$variables$exposure
  moved <- setdiff(which(holds_any(model$design, exposure)), coefficient_rows(model))
  means <- lapply(exposure_arms(fit$contrast, fit$sample$data[[exposure]]), function(values) {
    colMeans(column_values(model$design, replace(fit$sample$data, exposure, list(values)), moved))
  })
  drop((means$exposed - means$reference) %*% model$draws[moved, , drop = FALSE])
}

# Coefficients x rows: how the contrast changes each column, on average. With a categorical
# exposure there is a further row for each partner in an interaction.
contrast_weights <- function(fit) {
  design <- plain_design(outcome_model(fit)$design)
  exposure <- fit$variables$exposure
  factors <- as.list(seq_along(design$factors))
  moves <- holds_any(design, exposure, factors)
  is_moved <- function(column) any(moves[column])
  columns <- Filter(is_moved, design$columns[colnames(coefficient_draws(fit))])
  offsets <- Filter(is_moved, design$offsets)
  used <- unique(unlist(c(columns, offsets)))
  arms <- lapply(exposure_arms(fit$contrast, fit$sample$data[[exposure]]), function(values) {
    data <- replace(fit$sample$data, exposure, list(values))
    replace(factors, used, factor_values(design, data, used))
  })
  change <- function(column) {
    mean(Reduce(`*`, arms$exposed[column]) - Reduce(`*`, arms$reference[column]))
  }
  weights <- matrix(vapply(columns, change, 0), ncol = 1, dimnames = list(names(columns), exposure))
  if (fit$contrast$kind == "levels") {
    keys <- sub(" $ ", "", names(design$factors), fixed = TRUE)
    partners <- vapply(columns, \(column) paste(keys[column[!moves[column]]], collapse = ":"), "")
    own <- vapply(columns, function(column) change(column[moves[column]]), 0)
    others <- setdiff(partners, "")
    weights <- cbind(weights, own * outer(partners, others, "=="))
    colnames(weights) <- c(exposure, sprintf("%s:%s", exposure, others))
  }
  structure(weights, offset = sum(vapply(offsets, change, 0)))
}

# The `term` and `per` of one row. One that is just a coefficient is named as that coefficient is.
contrast_row_label <- function(term, weights, fit) {
  exposure <- fit$variables$exposure
  own <- stats::setNames(weights[, term], rownames(weights))
  own <- own[own != 0]
  is_single <- length(own) == 1 && attr(weights, "offset") == 0
  sd <- if (fit$contrast$kind == "shift") stats::sd(fit$sample$data[[exposure]])
  if (is_single && fit$contrast$kind == "levels" && own == 1) {
    c(names(own), term_unit(names(own), exposure, fit$sample$data, FALSE))
  } else if (is_single && isTRUE(all.equal(own[[1]], sd)) && gsub("`", "", names(own)) == term) {
    c(names(own), term_unit(term, exposure, fit$sample$data, TRUE))
  } else {
    c(term, sub("^= ", "", substring(fit$contrast$label, nchar(exposure) + 2)))
  }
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
