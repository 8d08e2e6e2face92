# Which valid set gives the narrowest interval, and whether the data say that it matters.

# The fit mentions a set whose intervals would be narrower by this much.
clear_narrowing <- 0.1

# The outcome's other causes: the optimal set of Henckel, Perkovic and Maathuis (2022). Behind a
# latent cause it takes the nearest measured variables (Smucler, Sapienza and Rotnitzky 2022), which
# are valid if any set is. NULL if none is.
efficient_adjustment <- function(dag, exposure, outcome, effect) {
  separations <- effect_separations(dag, exposure, outcome, effect)
  own <- separations[[1]]
  nearest <- nearest_separator(own$arrows, exposure, outcome, own$allowed, own$always)
  common_adjustment(separations, nearest)$covariates
}

# `adjusted` is the smallest set for the total effect.
mention_precise_set <- function(dag, question, adjusted) {
  efficient <- efficient_adjustment(dag, question$exposure, question$outcome, "total")
  if (is.null(efficient) || setequal(efficient, adjusted)) {
    return()
  }
  values <- tested_values(dag$columns[unique(c(unlist(question), adjusted, efficient))])
  variance <- function(set) {
    of_outcome <- unexplained(values[c(question$outcome, question$exposure, set)])
    of_exposure <- unexplained(values[c(question$exposure, set)])
    of_outcome[["share"]] / of_exposure[["share"]] / of_outcome[["rows"]]
  }
  narrowing <- 1 - sqrt(variance(efficient) / variance(adjusted))
  if (isTRUE(narrowing >= clear_narrowing)) {
    inform_throughline(c(
      "Adjusting for {.var {efficient}} is valid too, and would give an interval about
       {5 * round(20 * narrowing)}% narrower.",
      i = 'Ask for it with {.code adjust = "efficient"}.'
    ), "throughline_message_efficient")
  }
}

tested_values <- function(columns) {
  Map(testable_column, columns, names(columns), list(tested_rows(columns)))
}

# The `share` of the first variable's variance that a linear regression on the others leaves, and
# the complete `rows`. NA if that regression is not possible.
unexplained <- function(values) {
  is_usable <- !any(vapply(values, is.character, NA))
  complete <- if (is_usable) do.call(stats::complete.cases, unname(values))
  blocks <- if (sum(complete) >= independence_limits$fewest) {
    lapply(values, function(column) linear_terms(column[complete]))
  }
  if (length(blocks[[1]]) == 0) {
    return(c(share = NA, rows = NA))
  }
  terms <- do.call(cbind, blocks)
  fitted <- stats::.lm.fit(cbind(1, terms[, -1]), terms[, 1])
  variance <- sum(fitted$residuals^2) / (nrow(terms) - fitted$rank)
  c(share = variance / stats::var(terms[, 1]), rows = nrow(terms))
}

# `predictors` names, for each mediator, the variables that the DAG asks its model to hold.
determined_doubts <- function(dag, predictors) {
  unlist(unname(Map(function(mediator, predictors) {
    causes <- predictors[dag$arrows[predictors, mediator]]
    values <- tested_values(dag$columns[c(mediator, causes)])
    left <- if (is.double(values[[1]])) unexplained(values)[["share"]]
    if (isTRUE(left < least_own_variation)) determined_words(mediator, causes, left)
  }, names(predictors), predictors)))
}
