# The pieces of a formula's terms, as expressions that give the same function of a row on any data.
#
# G-computation needs each piece to hold either one mediator alone or no mediator, so `I(m * x)` is
# split in two. A piece has its `expression`, the columns that it `uses`, and if it is categorical
# its `levels`. It is computed on the user's own columns, to which its `forms` lead back.

# The pieces whose product is one variable of a formula.
split_product <- function(expression, data, environment) {
  # A summary such as `sd(x)` is a constant, and stays with what it scales.
  has_data <- function(part) {
    given <- function() with_given_columns(data, term_forms(part, data, environment))
    any(free_variables(part) %in% names(data)) &&
      NROW(explain_failure(deparse1(part), evaluate_on(part, given(), environment))) == nrow(data)
  }
  split <- function(part) {
    both <- rlang::is_call(part, c("*", "/"), 2) && has_data(part[[2]]) && has_data(part[[3]])
    if (rlang::is_call(part, c("I", "(", "offset"), 1)) {
      split(part[[2]])
    } else if (both) {
      right <- if (rlang::is_call(part, "/")) list(call("/", 1, part[[3]])) else split(part[[3]])
      c(split(part[[2]]), right)
    } else if (rlang::is_call(part, "^", 2) && is_number(part[[3]]) && part[[3]] %in% 2:6) {
      rep(split(part[[2]]), part[[3]])
    } else if (is.name(part) && !is.null(level_codes(data, as.character(part)))) {
      list(call("as.numeric", part))
    } else {
      list(part)
    }
  }
  if (is.name(expression)) list(expression) else split(expression)
}

# R has no log or square of a date or a time difference, but those of its number are well defined.
term_forms <- function(expression, data, environment) {
  forms <- if (is.call(expression)) column_forms(data, free_variables(expression))
  has_number <- vapply(forms, \(form) any(form$attributes$class %in% c("Date", "difftime")), NA)
  fails <- any(has_number) && inherits(tryCatch(
    evaluate_on(expression, with_given_columns(data, forms), environment), error = identity
  ), "error")
  lapply(forms[!(fails & has_number)], with_time_zone)
}

# The clock time of a date-time must not change with the machine that reads the fit.
with_time_zone <- function(form) {
  if (identical(form$attributes$tzone, "")) {
    zone <- suppressWarnings(Sys.getenv("TZ", Sys.timezone()))
    form$attributes$tzone <- if (is.na(zone)) "" else zone
  }
  form
}

evaluate_on <- function(expression, columns, environment = baseenv()) {
  # `cut()` and `factor()` write numbers into their levels.
  local_decimal_point()
  # R takes these names for a function's own arguments.
  dots <- grep("^[.][.]([.]|[0-9]+)$", names(columns), value = TRUE)
  if (length(dots) > 0) {
    expression <- do.call(substitute, list(expression, .subset(columns, dots)))
  }
  suppressWarnings(eval(expression, columns, environment))
}

new_piece <- function(expression, data, environment, mediators) {
  piece <- list(expression = expression, uses = intersect(free_variables(expression), names(data)))
  label <- deparse1(expression)
  if (any(piece$uses %in% mediators) && length(piece$uses) > 1) {
    stop_formula(c(
      "{.code {label}} mixes a mediator with another variable.",
      i = "A term can multiply a function of one mediator by functions of others, as in
           {.code log(m):x}."
    ))
  }
  if (is.call(expression) || length(piece$uses) == 0) {
    piece$forms <- term_forms(expression, data, environment)
    given <- new_frame(with_given_columns(data, piece$forms), nrow(data))
    piece$expression <- explain_failure(label, freeze(expression, given, environment))
  }
  value <- explain_failure(label, evaluate_piece(piece, data))
  is_column <- is.atomic(value) && !is.complex(value) && NROW(value) == nrow(data)
  if (length(piece$uses) == 0 || !is_column) {
    stop_formula("{.code {label}} must turn columns of the data into a value for each row.")
  }
  if (!is.numeric(value)) {
    piece$levels <- levels(if (is.name(expression)) value else factor(value))
    piece$ordered <- is.ordered(value)
    if (is.call(expression)) {
      check_categories(piece$levels, tabulate(factor(value)), label)
    }
  } else {
    piece$width <- NCOL(value)
    piece$suffixes <- if (piece$width == 1) "" else colnames(value) %||% seq_len(piece$width)
  }
  piece$label <- label
  if (is.call(expression)) {
    check_piece_varies(piece, data)
    check_row_by_row(piece, data)
  }
  piece
}

explain_failure <- function(label, code) {
  tryCatch(suppressWarnings(code), error = function(error) {
    stop_formula("{.code {label}} could not be computed from the data.", parent = error)
  })
}

# Puts in place all that comes from the training data or the user's workspace: constants, summaries
# such as `mean(x)`, the knots of a spline, and where each function lives.
freeze <- function(expression, data, environment) {
  if (!is.language(expression)) {
    return(expression)
  }
  if (!any(free_variables(expression) %in% names(data))) {
    return(self_contained(evaluate_on(expression, list(), environment)))
  }
  if (is.name(expression)) {
    return(expression)
  }
  value <- evaluate_on(expression, data, environment)
  if (NROW(value) != nrow(data)) {
    return(self_contained(value))
  }
  for (index in if (rlang::is_call(expression, c("$", "@"))) 2 else seq_along(expression)[-1]) {
    if (!rlang::is_missing(expression[[index]])) {
      expression[index] <- list(freeze(expression[[index]], data, environment))
    }
  }
  check_comparison(expression, data)
  expression <- with_levels(stats::makepredictcall(value, expression), data)
  expression[[1]] <- locate_function(expression[[1]], environment)
  # The difference of two date-times would take its unit from the rows at hand.
  if (inherits(value, "difftime")) call("units<-", expression, units(value)) else expression
}

# On other rows, a factor that finds its own levels would number them otherwise.
with_levels <- function(expression, data) {
  if (!rlang::is_call(expression, c("factor", "as.factor", "ordered", "as.ordered"))) {
    return(expression)
  }
  is_ordered <- rlang::is_call(expression, c("ordered", "as.ordered"))
  expression <- match.call(factor, expression)
  expression[[1]] <- if (is_ordered) quote(ordered) else quote(factor)
  expression$levels <- expression$levels %||% levels(factor(evaluate_on(expression$x, data)))
  expression
}

# R would compare the numbers as text.
check_comparison <- function(expression, data) {
  if (rlang::is_call(expression, c("<", "<=", ">", ">="))) {
    sides <- lapply(expression[-1], evaluate_on, data)
    if (any(vapply(sides, is.character, NA)) && any(vapply(sides, is.numeric, NA))) {
      stop("It compares numbers with text. Write the number without quotes.", call. = FALSE)
    }
  }
}

locate_function <- function(name, environment) {
  if (!is.name(name)) {
    is_located <- rlang::is_call(name, c("::", ":::"))
    return(if (is_located) name else self_contained(eval(name, environment)))
  }
  found <- get(as.character(name), environment, mode = "function")
  home <- rlang::fn_env(found)
  if (identical(found, get0(as.character(name), baseenv()))) {
    name
  } else if (isNamespace(home) && as.character(name) %in% getNamespaceExports(home)) {
    call("::", as.name(getNamespaceName(home)), name)
  } else {
    self_contained(found)
  }
}

evaluate_piece <- function(piece, data) {
  if (is.name(piece$expression)) {
    return(data[[as.character(piece$expression)]])
  }
  value <- evaluate_on(piece$expression, with_given_columns(.subset(data, piece$uses), piece$forms))
  if (inherits(value, c("Date", "POSIXt", "difftime"))) as.double(value) else value
}

# A piece's numbers, a vector for each column; or its level numbers. Undefined values are `NA`.
piece_values <- function(piece, data) {
  value <- explain_failure(piece$label, evaluate_piece(piece, data))
  if (!is.null(piece$levels)) {
    same <- identical(levels(value), piece$levels)
    return(list(if (same) as.integer(value) else match(as.character(value), piece$levels)))
  }
  if (piece$width == 1) list(as.double(value)) else lapply(seq_len(piece$width), \(j) value[, j])
}

# The same, where every value must be defined.
defined_values <- function(piece, data) {
  values <- piece_values(piece, data)
  undefined <- if (is.call(piece$expression)) Reduce(`|`, lapply(values, Negate(is.finite)))
  if (any(undefined)) {
    row <- with_given_columns(subset_rows(data[piece$uses], which(undefined)[1]), piece$forms)
    row <- vapply(row, format, "")
    stop_formula(c(
      "{.code {piece$label}} is not defined where {paste(piece$uses, '=', row)}.",
      i = "Change the term, or those values."
    ))
  }
  values
}

# A term that is constant although its columns vary is a slip, and would vanish unseen.
check_piece_varies <- function(piece, data) {
  varies <- function(values) any(values != values[1])
  if (!any(vapply(defined_values(piece, data), varies, NA)) &&
        all(vapply(data[piece$uses], varies, NA))) {
    known <- levels(data[[piece$uses[1]]])
    stop_formula(c(
      "{.code {piece$label}} has the same value in every row used.",
      i = if (length(known) > 0) "The values of {.var {piece$uses[1]}} are {.val {known}}."
    ))
  }
}

check_row_by_row <- function(piece, data) {
  whole <- defined_values(piece, data)
  sorted <- order(data[[piece$uses[1]]])
  # On a few rows of their own, any ranking, binning or counting of levels comes out otherwise.
  agrees <- function(ranks) {
    rows <- sorted[pmin(ranks, nrow(data))]
    alone <- tryCatch(piece_values(piece, data[rows, , drop = FALSE]), error = identity)
    isTRUE(all.equal(alone, lapply(whole, `[`, rows)))
  }
  if (!agrees(c(ceiling(0.6 * nrow(data)), 1, 2)) || !agrees(c(1, 1)) || !agrees(c(Inf, Inf))) {
    stop_formula(c(
      "{.code {piece$label}} gives a row a value that depends on the other rows, so it cannot be
       recomputed for other values.",
      i = "Give its cut points or constants as numbers or, for a covariate, add it as a column."
    ))
  }
}
