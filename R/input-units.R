# Dates and time differences, which are analysed as plain numbers in a unit that the sample keeps.

time_unit <- function(column) {
  if (inherits(column, c("Date", "POSIXt"))) {
    "dates"
  } else if (inherits(column, "difftime")) {
    units(column)
  } else if (is_survival(column)) {
    attr(column, "inputAttributes")$time$units
  }
}

# Values that the user gives later for the column `name`, in the unit that it was fitted in.
in_sample_units <- function(sample, name, column) {
  known <- sample$units[[name]] %||% "plain numbers"
  given <- time_unit(column) %||% "plain numbers"
  is_unitless <- inherits(column, "difftime") && known == "plain numbers"
  if (xor(known == "dates", given == "dates") || is_unitless) {
    stop_input(c(
      "Values of {.var {name}} must be given as {known}, as in the data that were fitted.",
      i = if (is_unitless) "The fit does not know their unit: use {.code as.numeric(x, units = )}."
    ))
  }
  if (is_survival(column) && known != given && !"plain numbers" %in% c(known, given)) {
    factor <- as.double(as.difftime(1, units = given), units = known)
    column <- new_survival(unclass(column) * rep(c(factor, 1), each = nrow(column)))
  } else if (inherits(column, "difftime")) {
    column <- as.difftime(as.double(column, units = known), units = known)
  }
  column
}

# The same for an argument, such as a cut point, as plain numbers. Anything else is left as it is.
as_sample_numbers <- function(sample, name, values) {
  if (inherits(values, c("Date", "POSIXt", "difftime", "integer64"))) {
    values <- plain_column(in_sample_units(sample, name, values), name)
  }
  values
}

format_in_units <- function(values, unit) {
  if (identical(unit, "dates")) {
    format(.POSIXct(round(86400 * values), "UTC"))
  } else {
    trimws(paste(format_values(values), unit))
  }
}

# A difference between two values of a column, to three figures.
format_step <- function(step, unit) {
  format_in_units(signif(step, 3), if (identical(unit, "dates")) "days" else unit)
}
