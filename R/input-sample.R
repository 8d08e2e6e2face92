# The one way from a user's data frame to the rows that are analysed.
#
# data       the used columns under the user's names: doubles, factors, or a `Surv` outcome.
#            `R/input-forms.R` has the way back to the user's types.
# rows       their row numbers among the `n_given` rows, which have the `row_names` if those
#            are numbers. Text is often people's names, and fits are shared.
# missing    the number of missing values in each column, wholly empty rows aside
# levels     the two values, as text, of each two-valued exposure, mediator or outcome, event second
# pairs      the two numbers of each two-valued numeric column
# units      of each date or time difference
# unordered  the exposure's name if it came as text that does not tell which value is exposed
# doubts     from `doubt()`
prepare_sample <- function(data, exposure, mediators, outcome, covariates, contrast = NULL) {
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
  values <- field("values")
  units <- Filter(Negate(is.null), lapply(given, time_unit))
  if (is.null(units[[exposure]]) && are_level_codes(values[[exposure]], contrast)) {
    values[[exposure]] <- codes_as_levels(values[[exposure]])
  }
  forms <- Filter(Negate(is.null), Map(column_form, given, values, list(sample$rows)))
  sample$data <- structure(new_frame(values, length(sample$rows)), forms = if (length(forms)) forms)
  sample["row_names"] <- list(if (is.integer(sample$row_names)) sample$row_names)
  c(sample, list(
    levels = field("levels")[intersect(names(field("levels")), c(exposure, mediators, outcome))],
    pairs = field("pair"),
    units = units,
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
    frame <- subset_rows(frame, position)
  }
  row.names(frame) <- sample$row_names
  frame
}
