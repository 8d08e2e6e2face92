#' Does the effect vary, and with what?
#'
#' Estimates differ from person to person even if the true effect is the same for all, and a tree
#' or a ranking always names some covariate. This function asks whether the posterior rules out
#' that the effect is flat in each covariate, and allows for the number of covariates tried.
#'
#' In every draw the people's effects are regressed on a curve in each covariate, on the levels of
#' each factor, and on the most promising product of two covariates. A term's `p_flat` is the
#' posterior probability, by a normal approximation, that its coefficients lie further from their
#' mean than zero does, for its trend or its whole curve. The default [hmbart()] allows for the
#' number of covariates in its sparse priors, and its bends are tested too; for other fits Holm's
#' method adjusts. `p_flat_alone` leaves out the other covariates, and is always adjusted: it stays
#' small where correlated covariates cannot be told apart.
#'
#' "No clear evidence" does not show that an effect is constant: small samples hide much.
#'
#' @inheritParams heterogeneity_arguments
#' @param prob A covariate is called a moderator if its `p_flat` is under `1 - prob`.
#' @return A list that prints its answer in words:
#'   * `varies`: for each effect, whether any `p_flat` or `p_flat_alone` is under `1 - prob`;
#'   * `moderators`: for each effect, the names of the covariates found;
#'   * `terms`: a data frame with a row for each `effect` and `term`: its `shape`, its `spread` (the
#'     SD between people of its part of the estimates), `p_flat`, `p_flat_alone` and `found`.
#' @family heterogeneous effects
#' @examples
#' fit <- hmbart(
#'   heterogeneous_simulated, c("age", "sex", "severity", "support"),
#'   t = "therapy", m = "coping", y = "wellbeing"
#' )
#' find_moderators(fit)
#' @export
find_moderators <- function(fit, effects = NULL, moderators = NULL, prob = 0.95) {
  fit <- open_fit(fit)
  effects <- resolve_effects(fit, effects)
  check_number(prob, "prob", above = 0, below = 1)
  columns <- moderator_columns(fit, moderators)
  fit <- with_people(fit, effects)
  n <- length(fit$sample$rows)
  terms <- candidate_terms(columns, lapply(effects, stacked_estimates, fit = fit), n)
  basis <- independent_basis(do.call(cbind, terms$columns))
  owner <- rep(seq_along(terms$columns), vapply(terms$columns, ncol, 0L))[basis$kept]
  projections <- project_on(fit, rlang::rep_named(effects, list(basis)))
  gram <- basis$gram / n_completed(fit)
  sparse <- fitted_by(fit, "throughline_hmbart_structured")
  table <- stack_effects(effects, function(effect) {
    draws <- projections[[effect]]$draws
    # Rounding errors are the same in every draw, and would pass for certain moderation.
    negligible <- 1e-6 * n * stats::var(draws[, 1]) * solve(gram)
    covariance <- (stats::cov(draws) + projections[[effect]]$covariance)[-1, -1, drop = FALSE]
    tests <- test_terms(colMeans(draws)[-1], covariance + negligible, gram, n, owner, terms, sparse)
    tests$found <- tests$p_flat < 1 - prob
    tests[order(tests$p_flat, -tests$spread), ]
  })
  by_effect <- split_effects(table)
  structure(list(
    varies = vapply(by_effect, function(own) any(own$found | own$p_flat_alone < 1 - prob), NA),
    moderators = lapply(by_effect, function(own) {
      as.character(unique(unlist(terms$covariates[own$index[own$found]])))
    }),
    terms = table[names(table) != "index"]
  ), prob = prob, class = "throughline_moderators")
}

#' @export
print.throughline_moderators <- function(x, ...) {
  for (effect in names(x$varies)) {
    terms <- x$terms[x$terms$effect == effect, ]
    write_heading(effect_title(effect))
    write_wrapped(moderation_words(terms, 1 - attr(x, "prob")), 2)
    shown <- utils::head(terms, max(sum(terms$found), 5))
    text <- list(
      term = shown$term, shape = shown$shape,
      spread = format_figures(shown$spread, max(shown$spread)),
      p_flat = format_probability(shown$p_flat)
    )
    writeLines(paste0("    ", table_lines(text, c(TRUE, TRUE, FALSE, FALSE))))
    if (nrow(shown) < nrow(terms)) {
      write_wrapped(paste("and", nrow(terms) - nrow(shown), "more in $terms"), 4)
    }
  }
  invisible(x)
}

moderation_words <- function(terms, level) {
  found <- terms$term[terms$found]
  suspects <- terms$term[terms$p_flat_alone < level]
  if (length(found) > 0) {
    cli::format_inline("It varies with {found}.")
  } else if (length(suspects) > 0) {
    cli::format_inline(
      "It varies, but the data cannot tell whether with {.or {suspects}} or a related covariate."
    )
  } else {
    "There is no clear evidence that it varies. That does not show that it is the same for all."
  }
}

# The terms to test: the `columns` of each, its `covariates`, whether it is `nominal`, and the
# number of terms among which it was `chosen`.
candidate_terms <- function(columns, estimates, n) {
  degree <- max(1, min(3, min(n / 5, 100) %/% length(columns)))
  blocks <- lapply(columns, shape_columns, degree)
  terms <- list(
    columns = unname(blocks), covariates = as.list(names(columns)),
    nominal = vapply(columns, nlevels, 0L, USE.NAMES = FALSE) > 2, chosen = rep(1, length(blocks))
  )
  check_enough_people(n, sum(lengths(blocks)) / nrow(columns))
  scored <- which(!terms$nominal & lengths(blocks) > 0)
  if (length(scored) < 2) {
    return(terms)
  }
  scores <- scale(vapply(blocks[scored], function(block) block[, 1], numeric(nrow(columns))))
  additive <- independent_basis(do.call(cbind, blocks))
  for (pair in unique(lapply(estimates, best_pair, scores, additive))) {
    terms <- Map(c, terms, list(
      list(scores[, pair[1], drop = FALSE] * scores[, pair[2]]), list(names(columns)[scored[pair]]),
      FALSE, choose(length(scored), 2)
    ))
  }
  terms
}

check_enough_people <- function(n, coefficients) {
  if (coefficients > n / 2) {
    stop_input(c(
      "{n} people are too few to tell apart {coefficients} terms of the covariates.",
      i = "Name the likely ones in {.arg moderators}."
    ))
  }
}

# Polynomials in the ranks, which no outlier or skew can upset. The first column is the trend.
shape_columns <- function(column, degree) {
  if (is.factor(column)) {
    return(indicator_matrix(column)[, -1, drop = FALSE])
  }
  sorted <- sort(column)
  place <- findInterval(column, sorted) + findInterval(column, sorted, left.open = TRUE)
  degree <- min(degree, sum(diff(sorted) > 0))
  outer(place / length(column) - 1, seq_len(degree), `^`)
}

# The two columns of `scores` whose product best explains what the additive terms leave.
best_pair <- function(estimate, scores, additive) {
  strength <- abs(crossprod(scores * projection_residuals(additive, estimate), scores))
  strength[lower.tri(strength, diag = TRUE)] <- -1
  c(arrayInd(which.max(strength), dim(strength)))
}

# `slopes` and their `joint` covariance are those of the effect on columns with the cross products
# `products` in `n` people. `owner` is the term of each column. A `sparse` prior has already shrunk
# each term for the number of others, and to adjust again would halve the power.
test_terms <- function(slopes, joint, products, n, owner, terms, sparse) {
  centre <- drop(products %*% slopes)
  covariance <- products %*% joint %*% products
  tests <- do.call(rbind, lapply(unique(owner), function(term) {
    own <- which(owner == term)
    gram <- products[own, own, drop = FALSE]
    part <- drop(gram %*% slopes[own])
    # Alone, a term also picks up its chance correlation with the others' parts.
    chance <- gram * max(sum(slopes * centre) - sum(centre[own] * solve(gram, centre[own])), 0) / n
    nominal <- terms$nominal[[term]]
    data.frame(
      index = term, term = paste(terms$covariates[[term]], collapse = " x "),
      shape = shape_words(part[[1]] / sqrt(sum(part * slopes[own])), terms, term),
      spread = sqrt(max(sum(part * slopes[own]), 0) / n),
      p_flat = flat_probability(part, gram %*% joint[own, own] %*% gram, gram, nominal, sparse),
      p_flat_alone = flat_probability(centre[own], covariance[own, own] + chance, gram, nominal)
    )
  }))
  adjust <- function(p, method) stats::p.adjust(pmin(p * terms$chosen[tests$index], 1), method)
  tests$p_flat <- adjust(tests$p_flat, if (sparse) "none" else "holm")
  tests$p_flat_alone <- adjust(tests$p_flat_alone, "holm")
  tests
}

# `trend` is the correlation of a term's part with its first column.
shape_words <- function(trend, terms, term) {
  if (is.nan(trend)) {
    "flat"
  } else if (length(terms$covariates[[term]]) == 2) {
    "together"
  } else if (terms$nominal[[term]]) {
    "by level"
  } else if (!isTRUE(abs(trend) > 0.8)) {
    "curved"
  } else {
    if (trend > 0) "rising" else "falling"
  }
}

# The contour probability of zero, for sums with columns whose cross products are `gram`. Most
# moderation is a trend, and much of the rest a bend, and each is best tested on its own.
flat_probability <- function(centre, covariance, gram, nominal, sparse = FALSE) {
  whole <- contour_probability(centre, covariance)
  if (nominal || length(centre) == 1) {
    return(whole)
  }
  along <- function(weights) {
    contour_probability(weights %*% centre[1:2], weights %*% covariance[1:2, 1:2] %*% weights)
  }
  trend <- along(c(1, 0))
  if (sparse) {
    min(trend, along(c(-gram[1, 2] / gram[1, 1], 1)), whole)
  } else {
    min(1, trend / 0.7, whole / 0.3)
  }
}

contour_probability <- function(centre, covariance) {
  axes <- eigen(covariance, symmetric = TRUE)
  used <- axes$values > 1e-10 * axes$values[[1]]
  distance <- sum(crossprod(axes$vectors, centre)[used]^2 / axes$values[used])
  if (any(used)) stats::pchisq(distance, sum(used), lower.tail = FALSE) else 1
}
