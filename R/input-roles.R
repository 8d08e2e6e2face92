# What a column's complete values must be for its role: exposure, mediator, outcome or covariate.

# One column's final `values`, with what was learnt about it.
settle_column <- function(column, original, name, role, rows) {
  if (is_survival(column)) {
    return(settle_survival(column, name, role, rows))
  }
  is_text <- is.character(column)
  column <- if (is_text) {
    text_column(column, name)
  } else if (is.factor(column)) {
    mention_contrasts(original, name)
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
    mention_reversal(settled$levels, name, role)
    settled$doubt <- settled$doubt %||% rare_value_doubt(settled, name) %||%
      stray_value_doubt(settled$values, name, rows)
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
}

mention_contrasts <- function(original, name) {
  if (!is.null(attr(original, "contrasts"))) {
    inform_throughline(
      c("The contrasts set on {.var {name}} are not used.", i = coding_advice),
      "throughline_message_categories"
    )
  }
}

coding_advice <- "Coefficients compare each level with the first, which {.fn relevel} changes, and
                  are polynomial for an ordered factor. For another coding, add numeric columns."

mention_reversal <- function(levels, name, role) {
  if (role != "mediator" && length(levels) == 2 && is_no_yes(rev(levels))) {
    inform_throughline(c(
      "{.val {levels[2]}} is the second value of {.var {name}}, so it counts as
       {if (role == 'exposure') 'being exposed' else 'the event'}.",
      i = "To turn that round, make the column a factor with {.val {levels[1]}} second."
    ), "throughline_message_categories")
  }
}

rare_value_doubt <- function(settled, name) {
  if (is.null(settled$levels)) {
    return(NULL)
  }
  n_rows <- length(settled$values)
  first <- sum(settled$values == (settled$pair %||% settled$levels)[1])
  counts <- c(first, n_rows - first)
  if (min(counts) < min(10, n_rows / 10)) {
    doubt("rare_value", c(
      "Only {min(counts)} of {big_number(n_rows)} rows {cli::qty(min(counts))}{?has/have}",
      "{name} = {settled$levels[which.min(counts)]}, so the results lean on the prior.",
      "Report how they change with it."
    ))
  }
}

# A few slips would otherwise turn a binary variable's model into a continuous one's, in silence.
stray_value_doubt <- function(column, name, rows) {
  if (!is.numeric(column) || length(unique(utils::head(column, 100))) > 4) {
    return(NULL)
  }
  values <- sort(unique(column))
  counts <- tabulate(match(column, values))
  is_stray <- counts < length(column) / 20
  if (length(values) %in% 3:4 && sum(!is_stray) == 2) {
    doubt("stray_value", c(
      "{.var {name}} is {.or {format_values(values[!is_stray])}} in all but",
      "{sum(counts[is_stray])} row{?s}, where it is {.or {format_values(values[is_stray])}}, so it",
      "is not taken as binary: see {row_words(rows[column %in% values[is_stray]])}.",
      "Correct any slip, and set any code for a missing value to {.code NA}."
    ))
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
  column <- new_factor(match(column, codes), labels)
  check_categories(labels, tabulate(column), name)
  column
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
  show <- function(values) format_in_units(values, time_unit(original))
  list(
    values = column,
    doubt = missing_code_doubt(column, name, range, rows) %||%
      wild_cell_doubt(column, name, range, rows, show)
  )
}

settle_survival <- function(column, name, role, rows) {
  if (role != "outcome") {
    stop_input("The {role} {.var {name}} is a survival time, which only the outcome can be.")
  }
  times <- survival_times(column)
  range <- check_numbers(times, name, rows)
  list(values = column, doubt = wild_cell_doubt(times, name, range, rows))
}
