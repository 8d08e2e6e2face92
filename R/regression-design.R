# A model's design matrix, kept as the few factors whose products are its columns.
#
# pieces   from `new_piece()`
# factors  each is a `piece`'s `column` or, of a categorical piece, the `coding` of its levels; with
#          the `centre` and `scale` that the samplers see, and the `origin` of "standardized" units
# columns  the factors of each column, named as R names the coefficients; the intercept is first
# terms    each column's term, as the formula has it
# offsets  the factors of each offset
# uncentred  whether each column has a factor that could not be centred
# added    how many last columns are no terms of the formula. A factor that `is_added` for them may
#          be a `curve` of a number, from that number's element of `curves`.

most_coefficients <- 500

new_design <- function(formula, data, mediators) {
  terms <- checked_terms(formula)
  variables <- as.list(attr(terms, "variables"))[-1]
  pieces <- factors <- list()
  # The factors that stand for each column of a variable, named by that column's suffix.
  factors_of <- function(variable, every_level = FALSE) {
    blocks <- lapply(split_product(variable, data, environment(formula)), function(expression) {
      key <- deparse1(expression, backtick = TRUE)
      pieces[[key]] <<- pieces[[key]] %||%
        new_piece(expression, data, environment(formula), mediators)
      block <- piece_factors(pieces[[key]], key, every_level)
      factors[vapply(block, `[[`, "", "key")] <<- block
      lapply(block, function(factor) match(factor$key, names(factors)))
    })
    if (length(blocks) == 1) blocks[[1]] else multiply_pieces(blocks, variable)
  }

  coding <- attr(terms, "factors")
  by_term <- lapply(attr(terms, "term.labels"), function(term) {
    blocks <- lapply(which(coding[, term] > 0), function(row) {
      block <- factors_of(variables[[row]], coding[row, term] == 2)
      stats::setNames(block, sprintf("%s%s", rownames(coding)[row], names(block)))
    })
    check_coefficient_count(prod(lengths(blocks)), formula)
    Reduce(cross_columns, blocks)
  })
  check_coefficient_count(1 + sum(lengths(by_term)), formula)
  offsets <- lapply(variables[attr(terms, "offset")], function(offset) {
    block <- factors_of(offset)
    if (!identical(names(block), "")) {
      stop_formula("{.code {deparse1(offset)}} must be one number for each row, not categories.")
    }
    block[[1]]
  })
  check_memory(24 * nrow(data) * (length(factors) + sum(lengths(by_term))), "The model's columns")

  design <- list(
    pieces = pieces, factors = factors, offsets = offsets,
    columns = c(list("(Intercept)" = integer()), unlist(by_term, recursive = FALSE)),
    terms = c("(Intercept)", rep(attr(terms, "term.labels"), lengths(by_term)))
  )
  standardise_design(design, data)
}

checked_terms <- function(formula) {
  label <- deparse1(formula)
  terms <- explain_failure(label, stats::terms(formula))
  if (any(vapply(as.list(attr(terms, "variables"))[-1], rlang::is_call, NA, c("|", "||")))) {
    stop_formula(c(
      "{.code {label}} has a random effect, and the models take the rows as independent.",
      i = "For a few clusters, adjust for the cluster as a factor."
    ))
  }
  if (attr(terms, "intercept") == 0) {
    stop_formula("{.code {label}} needs its intercept: remove the {.code 0 +} or {.code - 1}.")
  }
  terms
}

check_coefficient_count <- function(count, formula) {
  if (count > most_coefficients) {
    stop_throughline(c(
      "The model of {.var {as.character(formula[[2]])}} would have {big_number(count)} or more
       coefficients, and the limit is {most_coefficients}.",
      i = "Merge categories, or leave out interactions with {.arg formulas}."
    ), "throughline_error_limit")
  }
}

# R's default codings: polynomial for ordered levels, and otherwise against the first level.
piece_factors <- function(piece, key, every_level) {
  new_factor_of <- function(suffix, ...) list(key = paste(key, "$", suffix), piece = key, ...)
  if (is.null(piece$levels)) {
    block <- Map(new_factor_of, piece$suffixes, column = seq_len(piece$width))
    return(stats::setNames(block, piece$suffixes))
  }
  count <- length(piece$levels)
  codings <- if (piece$ordered && !every_level && count %in% 2:95) {
    stats::contr.poly(count)
  } else {
    every <- matrix(diag(count), count, dimnames = list(NULL, piece$levels))
    every[, every_level | seq_len(count) > 1, drop = FALSE]
  }
  suffixes <- as.character(colnames(codings))
  block <- lapply(suffixes, \(suffix) new_factor_of(suffix, column = 1, coding = codings[, suffix]))
  stats::setNames(block, suffixes)
}

multiply_pieces <- function(blocks, variable) {
  if (any(lengths(blocks) != 1)) {
    stop_formula("{.code {deparse1(variable)}} must multiply plain numbers: use {.code :}.")
  }
  stats::setNames(list(unlist(blocks, use.names = FALSE)), "")
}

cross_columns <- function(left, right) {
  first <- rep(seq_along(left), length(right))
  second <- rep(seq_along(right), each = length(left))
  names <- paste(names(left)[first], names(right)[second], sep = ":")
  stats::setNames(Map(c, left[first], right[second]), names)
}

# A factor is centred only if that leaves the model the same: for each column that holds it, the
# column without it must be in the model too.
standardise_design <- function(design, data) {
  keys <- column_keys(design$columns)
  needed <- unlist(lapply(design$columns, function(column) {
    without <- column_keys(lapply(seq_along(column), function(index) column[-index]))
    column[!without %in% keys]
  }))
  can_centre <- !seq_along(design$factors) %in% needed
  scalings <- Map(factor_scaling, factor_values(design, data), can_centre)
  design$factors <- Map(replace, design$factors, list(c("centre", "scale", "origin")), scalings)
  design$uncentred <- vapply(design$columns, function(column) any(column %in% needed), NA)
  design
}

# A factor with two values is scaled by their gap, and in "standardized" units is 0 or 1.
factor_scaling <- function(values, can_centre) {
  low <- min(values)
  high <- max(values)
  if (low == high) {
    return(list(can_centre * low, if (low == 0) 1 else abs(low), can_centre * low))
  }
  is_pair <- function(values) all(values == low | values == high)
  two_valued <- is_pair(values[seq_len(min(100, length(values)))]) && is_pair(values)
  centre <- mean(values)
  if (!can_centre) {
    list(0, if (two_valued) max(abs(c(low, high))) else sqrt(mean(values^2)), 0)
  } else if (two_valued) {
    list(centre, high - low, low)
  } else {
    list(centre, stats::sd(values), centre)
  }
}

drop_columns <- function(design, dropped, data) {
  design$columns <- design$columns[-dropped]
  design$terms <- design$terms[-dropped]
  standardise_design(design, data)
}

# Each of `added` has its `factors` and, for each of them, one of its `curves` or else zero.
# `curves` has those of each factor in `lines`.
add_columns <- function(design, added, lines, curves) {
  factor_of <- function(index, curve) {
    if (curve == 0) {
      return(index)
    }
    line <- design$factors[[index]]
    key <- paste(line$key, "$ curve", curve)
    design$curves[[line$key]] <<- curves[[match(index, lines)]]
    own <- list(
      key = key, line = line$key, curve = curve, centre = 0, scale = 1, origin = 0, is_added = TRUE
    )
    design$factors[[key]] <<- replace(line, names(own), own)
    match(key, names(design$factors))
  }
  columns <- lapply(added, function(column) {
    unlist(Map(factor_of, column$factors, column$curves), use.names = FALSE)
  })
  names(columns) <- sprintf("(added %d)", seq_along(columns))
  design$columns <- c(design$columns, columns)
  design$added <- length(columns)
  design
}
