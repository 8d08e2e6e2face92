# The one way from a user's data frame to the rows that are analysed.
#
# data       the used columns under the user's names: doubles, factors, or a `Surv` outcome
# rows       their row numbers among the `n_given` rows, which have the `row_names` (or `NULL`)
# missing    the number of missing values in each column, wholly empty rows aside
# levels     the two values, as text, of each two-valued exposure, mediator or outcome, event second
# pairs      the two numbers of each two-valued numeric column
# units      of each date or time difference
# unordered  the exposure's name if it came as text that does not tell which value is exposed
# doubts     from `doubt()`
prepare_sample <- function(data, exposure, mediators, outcome, covariates) {
  check_data_frame(data)
  roles <- column_roles(exposure, mediators, outcome, covariates)
  given <- pick_columns(data, names(roles))
  sample <- complete_rows(data, Map(plain_column, given, names(given)))
  columns <- Map(
    function(column, original, name, role) settle_column(column, original, name, role, sample$rows),
    sample$data, given, names(roles), roles
  )
  field <- function(name) Filter(Negate(is.null), lapply(columns, `[[`, name))

  constant <- names(field("constant"))
  if (length(constant) > 0) {
    inform_throughline(
      "The {cli::qty(constant)}covariate{?s} {.var {constant}} {?has/have} the same value in every
       row used, so {?it adjusts/they adjust} for nothing.",
      "throughline_message_constant"
    )
  }
  sample$data <- list2DF(field("values"), length(sample$rows))
  c(sample, list(
    levels = field("levels")[intersect(names(field("levels")), c(exposure, mediators, outcome))],
    pairs = field("pair"),
    units = Filter(Negate(is.null), lapply(given, time_unit)),
    unordered = intersect(names(field("unordered")), exposure),
    doubts = unlist(unname(field("doubt")))
  ))
}

# Drops the rows in which any of `columns` is missing, and says so.
complete_rows <- function(data, columns) {
  gaps <- lapply(columns, missing_rows)
  dropped <- unique(unlist(gaps, use.names = FALSE))
  n_empty <- count_empty_rows(data, Reduce(intersect, gaps))
  missing <- lengths(gaps) - n_empty
  rows <- seq_len(nrow(data))
  if (length(dropped) > n_empty || n_empty == nrow(data)) {
    report_missing(missing, length(dropped) - n_empty, nrow(data) - n_empty)
  }
  if (length(dropped) > 0) {
    rows <- rows[-dropped]
  }
  # A data.table can be changed in place later, so its columns are never shared.
  if (length(dropped) > 0 || inherits(data, "data.table")) {
    columns <- lapply(columns, take_rows, rows)
  }
  list(
    data = columns, rows = rows, n_given = nrow(data),
    row_names = if (.row_names_info(data) > 0) attr(data, "row.names"), missing = missing
  )
}

count_empty_rows <- function(data, candidates) {
  for (column in unclass(data)) {
    if (length(candidates) > 0 && is.atomic(column) && is.null(dim(column))) {
      cells <- .subset(column, candidates)
      cells <- if (is.factor(column)) levels(column)[cells] else cells
      candidates <- candidates[is.na(cells) | grepl("^\\s*$", cells, useBytes = TRUE)]
    }
  }
  length(candidates)
}

report_missing <- function(missing, n_dropped, n_rows) {
  missing <- sort(missing[missing > 0], decreasing = TRUE)
  counts <- paste0("`", names(missing), "` (", big_number(missing), ")")
  if (n_dropped == n_rows) {
    stop_input(c(
      "No rows are left: each has a missing value.",
      i = if (n_rows > 0) "Missing among {big_number(n_rows)} rows: {counts}.",
      i = "Leave out the columns that are mostly missing, or impute them."
    ))
  }
  inform_throughline(
    "Dropped {big_number(n_dropped)} of {big_number(n_rows)} rows for missing values in {counts}.",
    "throughline_message_missing"
  )
}

time_unit <- function(column) {
  if (inherits(column, c("Date", "POSIXt"))) {
    "dates"
  } else if (inherits(column, "difftime")) {
    units(column)
  }
}

# One column's final `values`, with what was learnt about it.
settle_column <- function(column, original, name, role, rows) {
  if (inherits(column, "Surv")) {
    return(settle_survival(column, name, role, rows))
  }
  is_text <- is.character(column)
  column <- if (is_text) {
    text_column(column, name)
  } else if (is.factor(column)) {
    factor_column(column, name)
  } else {
    labelled_column(column, original, name, role)
  }
  settled <- if (is.factor(column)) {
    settle_factor(column, name, role, is_text)
  } else {
    settle_numbers(column, original, name, rows)
  }
  if (role != "covariate") {
    check_varies(settled, name, role)
  }
  settled
}

check_varies <- function(settled, name, role) {
  if (isTRUE(settled$constant)) {
    stop_input(c(
      "The {role} {.var {name}} is {.val {as.vector(settled$values[1])}} in every row used.",
      i = "It must vary. Check the column, and any filter or missing values that removed rows."
    ))
  }
  if (role != "mediator" && length(settled$levels) == 2 && is_no_yes(rev(settled$levels))) {
    inform_throughline(c(
      "{.val {settled$levels[2]}} is the second value of {.var {name}}, so it counts as
       {if (role == 'exposure') 'being exposed' else 'the event'}.",
      i = "To turn that round, make the column a factor with {.val {settled$levels[1]}} second."
    ), "throughline_message_categories")
  }
}

# Three or more codes that all have haven's labels may be categories or scores, so say which.
labelled_column <- function(column, original, name, role) {
  codes <- if (inherits(original, "haven_labelled")) sort(unique(column))
  labels <- value_labels(original, codes)
  if (length(labels) < 3) {
    return(column)
  }
  if (role %in% c("mediator", "outcome")) {
    inform_throughline(c(
      "The labelled {role} {.var {name}} is taken as numbers: {paste(codes, '=', labels)}.",
      i = "For ordered categories, use {.code haven::as_factor(x, ordered = TRUE)}."
    ), "throughline_message_categories")
    return(column)
  }
  inform_throughline(c(
    "The labelled {role} {.var {name}} is taken as categories: {.val {labels}}.",
    i = "For numbers, use {.code haven::zap_labels(x)}."
  ), "throughline_message_categories")
  check_categories(labels, length(column), name)
  new_factor(match(column, codes), labels)
}

settle_factor <- function(column, name, role, is_text) {
  values <- levels(column)
  unordered <- is_text && length(values) == 2 && !is_no_yes(values)
  if (unordered && role == "outcome") {
    stop_unordered(name, values, "is the event")
  }
  if (length(values) > 2 && !is.ordered(column) && role %in% c("mediator", "outcome")) {
    stop_input(c(
      "The {role} {.var {name}} has {length(values)} categories with no order: {.val {values}}.",
      i = "State their order with {.code factor(x, levels = c(...), ordered = TRUE)}, or merge
           them into two."
    ))
  }
  list(
    values = column, levels = if (length(values) == 2) values,
    constant = if (length(values) == 1) TRUE, unordered = if (unordered) TRUE
  )
}

stop_unordered <- function(name, values, question, hint = NULL) {
  stop_input(c(
    "{.var {name}} is text, so it is not clear which of {.val {values}} {question}.",
    i = "Make it a factor with that value second, as in
         {.code factor(x, levels = {deparse1(values)})}.",
    i = hint
  ))
}

settle_numbers <- function(column, original, name, rows) {
  range <- check_numbers(column, name, rows)
  # Values such as 0.3 and 0.1 + 0.2 differ by rounding alone.
  if (diff(range) <= 8 * .Machine$double.eps * max(abs(range))) {
    return(list(values = rep(range[1], length(column)), constant = TRUE))
  }
  if (diff(range) < 1e-100) {
    stop_input("{.var {name}} varies by only {signif(diff(range), 2)}. Use smaller units.")
  }
  is_pair <- function(values) all(values == range[1] | values == range[2])
  if (is_pair(utils::head(column, 100)) && is_pair(column)) {
    levels <- value_labels(original, range) %||% format_values(range)
    return(list(values = column, pair = range, levels = levels))
  }
  list(values = column, doubt = missing_code_doubt(column, name, range))
}

settle_survival <- function(column, name, role, rows) {
  if (role != "outcome") {
    stop_input("The {role} {.var {name}} is a survival time, which only the outcome can be.")
  }
  check_numbers(unclass(column)[, "time"], name, rows)
  list(values = column)
}

# Short, unless that would make two numbers look the same.
format_values <- function(numbers) {
  text <- vapply(numbers, format, "", digits = 7, scientific = 4)
  if (anyDuplicated(text)) vapply(numbers, format, "", digits = 17) else text
}

# A column as doubles: 0 and 1 if it has two values, 0 to k - 1 for a factor, else itself. `column`
# may also be the same variable in new data, or an arm from `exposure_arms()`.
as_codes <- function(sample, name, column = sample$data[[name]]) {
  pair <- sample$pairs[[name]]
  if (is.factor(column)) {
    as.integer(column) - 1
  } else if (is.null(pair) || identical(pair, c(0, 1))) {
    column
  } else {
    (column - pair[1]) / (pair[2] - pair[1])
  }
}

# Puts a data frame with a row for each person analysed back on the rows that the user gave.
align_rows <- function(sample, frame) {
  if (length(sample$rows) < sample$n_given) {
    position <- rep(NA_integer_, sample$n_given)
    position[sample$rows] <- seq_along(sample$rows)
    frame <- list2DF(lapply(frame, take_rows, position), sample$n_given)
  }
  row.names(frame) <- sample$row_names
  frame
}
