# Tests the conditional independences that a DAG implies.

independence_limits <- list(rows = 5000, all_statements = 200, terms = 60, levels = 8, fewest = 20)

# Of a DAG `with_columns()`. Gives `tests`, a data frame from the strongest evidence
# against the DAG to the weakest; `rows`, how many were used; and `untested`, why some were not.
test_independences <- function(dag) {
  columns <- dag$columns
  rows <- tested_rows(columns)
  values <- Map(testable_column, columns, names(columns), list(rows))
  untested <- unlist(Filter(is.character, values))
  values <- Filter(Negate(is.character), values)
  dag$latent <- setdiff(rownames(dag$arrows), c(names(values), dag$selected))
  tests <- implied_independences(dag)

  incomplete <- names(Filter(anyNA, values))
  alike <- paste(
    vapply(tests$given, function(given) toString(match(given, names(values))), ""),
    match(tests$x, incomplete), match(tests$y, incomplete)
  )
  results <- matrix(NA_real_, nrow(tests), 2)
  for (group in split(seq_len(nrow(tests)), alike)) {
    results[group, ] <- test_pairs(values, tests$x[group], tests$y[group], tests$given[[group[1]]])
  }
  tests$given <- vapply(tests$given, paste, "", collapse = ", ")
  tests$correlation <- results[, 1]
  tests$p_value <- results[, 2]
  tests$p_holm <- stats::p.adjust(tests$p_value, "holm")
  tests <- tests[order(tests$p_value), ]
  row.names(tests) <- NULL
  list(tests = tests, rows = length(rows), untested = untested)
}

tested_rows <- function(columns) {
  evenly_spread(seq_len(max(vapply(columns, NROW, 0), 1)), independence_limits$rows)
}

# Doubles or a factor, or else the reason why the column cannot be tested.
testable_column <- function(column, name, rows) {
  if (is_survival(column)) {
    return(plain_text("{.var {name}} is censored."))
  }
  tryCatch(
    {
      column <- plain_column(column, name)[rows]
      known <- which(!is.na(column))
      if (length(known) == 0) {
        stop_input("{.var {name}} is missing in every row.")
      }
      settled <- suppressMessages(
        settle_column(column[known], NULL, name, "covariate", rows[known])
      )
      settled$values[match(seq_along(rows), known)]
    },
    throughline_error = function(error) cli::ansi_strip(error$message[[1]])
  )
}

# Every missing arrow with every minimal set that separates its ends, while those are few. They can
# be exponentially many, and then each variable is tested against the earlier ones given its causes.
implied_independences <- function(dag) {
  measured <- measured_variables(dag)
  linked <- (dag$arrows | t(dag$arrows))[measured, measured, drop = FALSE]
  pairs <- matrix(measured[which(!linked & upper.tri(linked), arr.ind = TRUE)], ncol = 2)
  room <- independence_limits$all_statements
  given <- vector("list", nrow(pairs))
  for (pair in seq_along(given)) {
    given[[pair]] <- minimal_separators(
      dag$arrows, pairs[pair, 1], pairs[pair, 2], measured, dag$selected, room + 1
    )
    room <- room - length(given[[pair]])
    if (room < 0 || length(given) > independence_limits$all_statements) {
      return(local_independences(dag))
    }
  }
  counts <- lengths(given)
  independence_table(rep(pairs[, 1], counts), rep(pairs[, 2], counts), do.call(c, given))
}

local_independences <- function(dag) {
  ordered <- in_causal_order(dag$arrows, measured_variables(dag))
  given <- lapply(ordered, function(variable) {
    parents <- rownames(dag$arrows)[dag$arrows[, variable]]
    causes <- if (all(parents %in% ordered)) parents else ancestors(dag$arrows, parents)
    intersect(ordered, causes)
  })
  apart <- lapply(seq_along(ordered), function(k) {
    connected <- connected_to(dag$arrows, ordered[k], c(given[[k]], dag$selected))
    setdiff(ordered[seq_len(k)], c(given[[k]], connected))
  })
  independence_table(apart, rep(ordered, lengths(apart)), rep(given, lengths(apart)))
}

independence_table <- function(x, y, given) {
  list2DF(list(x = as.character(unlist(x)), y = as.character(unlist(y)), given = as.list(given)))
}

# A row for each pair: its partial correlation and p value. All share the conditioning variables
# and the complete rows, and so one regression.
test_pairs <- function(values, x, y, given) {
  tested <- union(x, y)
  complete <- do.call(stats::complete.cases, unname(values[c(tested, given)]))
  values <- lapply(values[c(tested, given)], `[`, complete)
  if (sum(complete) < independence_limits$fewest) {
    return(NA)
  }
  regression <- qr(conditioning_terms(values[given], sum(complete)))
  residual_df <- sum(complete) - regression$rank
  if (residual_df < independence_limits$fewest / 2) {
    return(NA)
  }
  residuals <- lapply(values[tested], residual_basis, regression)
  t(mapply(test_residuals, residuals[x], residuals[y], residual_df))
}

# A number as itself, and a factor as indicators of all but its most common level.
linear_terms <- function(column, most_levels = Inf) {
  if (!is.factor(column)) {
    return(cbind((column - mean(column)) / max(stats::sd(column), .Machine$double.xmin)))
  }
  common <- utils::head(order(-tabulate(column)), most_levels)
  outer(as.integer(column), common[-1], "==") + 0
}

# A curved or interacting effect of the conditioning variables on both ends would look like a
# dependence, so splines and then products are added as far as the rows can bear them.
conditioning_terms <- function(given, n_rows) {
  linear <- lapply(given, linear_terms)
  terms <- do.call(cbind, c(list(rep(1, n_rows)), linear))
  room <- min(n_rows / 5, independence_limits$terms) - ncol(terms)
  curved <- Filter(function(column) is.double(column) && length(unique(column)) > 2, given)
  n_knots <- min(floor(n_rows^0.25), floor(room / max(length(curved), 1)))
  if (n_knots > 0 && length(curved) > 0) {
    bends <- lapply(curved, function(column) spline_columns(column, n_knots + 1, n_rows)[, -1])
    terms <- do.call(cbind, c(list(terms), bends))
    room <- room - n_knots * length(curved)
  }
  widths <- vapply(linear, ncol, 0)
  if (length(given) > 1 && (sum(widths)^2 - sum(widths^2)) / 2 <= room) {
    products <- utils::combn(linear, 2, function(two) row_products(two[[1]], two[[2]]), FALSE)
    terms <- do.call(cbind, c(list(terms), products))
  }
  terms
}

# Orthonormal columns that span what the regression leaves of a variable. Ordered categories are
# tested for a trend.
residual_basis <- function(column, regression) {
  if (is.ordered(column)) {
    column <- as.double(column)
  }
  terms <- linear_terms(column, independence_limits$levels)
  if (ncol(terms) == 0) {
    return(terms)
  }
  left <- svd(qr.resid(regression, terms), nv = 0)
  left$u[, left$d > 1e-6, drop = FALSE]
}

# Tests that the residuals are uncorrelated, in two ways. The classical test (Pillai's trace) is too
# eager under unequal variances, and the robust one (Shah and Peters 2020) when two rare categories
# never meet. A dependence counts only if both find it.
test_residuals <- function(a, b, residual_df) {
  if (ncol(a) == 0 || ncol(b) == 0) {
    return(c(NA, NA))
  }
  products <- row_products(a, b)
  correlations <- matrix(colSums(products), ncol(a))
  classical <- residual_df * sum(correlations^2)
  ones <- stats::.lm.fit(products, rep(1, nrow(a)))
  robust <- (nrow(a) - sum(ones$residuals^2)) * residual_df / nrow(a)
  c(
    norm(correlations, "2"),
    stats::pchisq(min(classical, robust), ncol(products), lower.tail = FALSE)
  )
}
