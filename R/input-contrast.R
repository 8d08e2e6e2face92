# The two exposures that an effect compares.
#
# kind       "levels" (of a factor or a two-valued column), "values", or "shift" (each person's own
#            value against that value plus `shift`)
# reference  with `exposed`: text for a factor, numbers for a numeric column, `NULL` for a shift
# label      ready to print
resolve_contrast <- function(sample, exposure, contrast) {
  # Later imputations are given the first one's shift.
  if (inherits(contrast, "throughline_resolved_contrast")) {
    return(unclass(contrast))
  }
  column <- sample$data[[exposure]]
  if (!is.null(contrast)) {
    contrast <- check_contrast(contrast)
  }
  if (is.factor(column) || !is.null(sample$levels[[exposure]])) {
    return(level_contrast(sample, exposure, as_sample_numbers(sample, exposure, contrast)))
  }
  if (is.null(contrast)) {
    return(shift_contrast(column, exposure, sample$units[[exposure]]))
  }
  value_contrast(sample, exposure, contrast)
}

most_level_codes <- 7

# A few whole numbers may be codes, with no meaning in their spacing, so no line is drawn through
# them unless the contrast asks for a value that lies between or beyond them.
are_level_codes <- function(column, contrast) {
  is_few <- function(values) length(values) <= most_level_codes && all(values == round(values))
  if (!is.double(column) || is.list(contrast) || !is_few(unique(utils::head(column, 100)))) {
    return(FALSE)
  }
  codes <- unique(column)
  is_few(codes) && length(codes) > 2 && length(column) >= 5 * length(codes) &&
    (!is.numeric(contrast) || all(plain_column(contrast, "contrast") %in% codes))
}

codes_as_levels <- function(column) {
  codes <- sort(unique(column))
  new_factor(match(column, codes), format_values(codes))
}

shift_contrast <- function(column, exposure, unit) {
  shift <- stats::sd(column)
  beyond <- mean(column > max(column) - shift)
  if (beyond > 0.2) {
    warn_throughline(c(
      "One SD more takes {round(100 * beyond)}% of people beyond the range of {.var {exposure}} in
       the data, so their effects are extrapolated.",
      i = "Compare two values within it, with {.code contrast = c(reference, exposed)}."
    ), "throughline_extrapolation")
  }
  label <- paste0(
    exposure, " + ", format_step(shift, unit), " (one SD) vs as observed",
    " (", if (beyond < 0.005) "under 1" else round(100 * beyond), "% go beyond its range)"
  )
  new_contrast("shift", label, shift = shift)
}

new_contrast <- function(kind, label, values = NULL, shift = NULL) {
  list(kind = kind, reference = values[1], exposed = values[2], shift = shift, label = label)
}

contrast_label <- function(exposure, text) {
  paste0(exposure, " = ", text[2], " vs ", text[1])
}

check_contrast <- function(contrast) {
  if (!is.atomic(contrast) || length(contrast) != 2 || anyNA(contrast)) {
    stop_argument("contrast", "two values of the exposure, c(reference, exposed)", contrast)
  }
  if (inherits(contrast, "integer64")) {
    contrast <- stats::setNames(integer64_numbers(contrast), names(contrast))
  }
  if (identical(names(contrast), c("exposed", "reference"))) {
    contrast <- rev(contrast)
  }
  unname(contrast)
}

check_distinct <- function(values) {
  if (values[1] == values[2]) {
    stop_input("{.arg contrast} must compare two different values of the exposure.")
  }
}

level_contrast <- function(sample, exposure, contrast) {
  text <- sample$levels[[exposure]] %||% levels(sample$data[[exposure]])
  values <- sample$pairs[[exposure]] %||% text
  codes <- if (identical(text, c("FALSE", "TRUE"))) c(0, 1) else level_codes(sample$data, exposure)
  labels <- column_forms(sample$data)[[exposure]]$attributes$labels
  if (is.character(contrast) && all(contrast %in% names(labels))) {
    contrast <- unname(labels[contrast])
  }
  position <- if (is.null(contrast)) {
    default_positions(sample, exposure, text, identical(text, format_values(codes)))
  } else {
    contrast_positions(contrast, text, codes %||% values)
  }
  if (anyNA(position)) {
    stop_input(c(
      "{.arg contrast} holds {.val {as.vector(contrast)[is.na(position)]}}, which the exposure
       {.var {exposure}} never takes in the rows used.",
      i = "Its values are {.val {text}}.",
      i = if (!is.null(codes) && !identical(text, format_values(codes))) "Their codes are {codes}."
    ))
  }
  check_distinct(position)
  new_contrast("levels", contrast_label(exposure, text[position]), values[position])
}

default_positions <- function(sample, exposure, text, are_codes) {
  if (exposure %in% sample$unordered) {
    stop_unordered(exposure, text, "is exposed", "Or use {.code contrast = c(reference, exposed)}.")
  }
  if (length(text) == 2) {
    return(1:2)
  }
  if (!are_codes) {
    stop_input(c(
      "The exposure {.var {exposure}} has {length(text)} levels: {.val {text}}.",
      i = "Choose the reference and the exposed level, as in
           {.code contrast = {deparse1(text[1:2])}}."
    ))
  }
  # A rare code, such as -9, is no reference.
  position <- sort(order(tabulate(sample$data[[exposure]]) < length(sample$rows) / 20)[1:2])
  inform_throughline(c(
    "The exposure {.var {exposure}} has only the values {text}, so each is a level of its own. The
     effects compare {text[position[2]]} with {text[position[1]]}.",
    i = "Choose others as in {.code contrast = c({text[position[1]]}, {text[length(text)]})}."
  ), "throughline_message_categories")
  position
}

contrast_positions <- function(contrast, text, values) {
  is_numbers <- is.double(values) && (is.numeric(contrast) || is.logical(contrast))
  position <- if (is_numbers) match(as.double(contrast), values) else rep(NA, length(contrast))
  named <- match_levels(contrast, text)
  if (sum(is.na(named)) < sum(is.na(position))) named else position
}

value_contrast <- function(sample, exposure, contrast) {
  values <- plain_column(in_sample_units(sample, exposure, contrast), "contrast")
  if (!is.double(values) || any(abs(values) > 1e100)) {
    stop_input("{.arg contrast} must be two finite numbers, as {.var {exposure}} is numeric.")
  }
  check_distinct(values)
  range <- range(sample$data[[exposure]])
  unit <- sample$units[[exposure]]
  if (any(values < range[1] | values > range[2])) {
    warn_throughline(
      "{.arg contrast} lies outside the range of {.var {exposure}} in the data
       ({paste(format_in_units(range, unit), collapse = ' to ')}), so the effects are
       extrapolated.",
      "throughline_extrapolation"
    )
  }
  text <- if (identical(unit, "dates")) format(contrast) else format_in_units(values, unit)
  new_contrast("values", contrast_label(exposure, text), values)
}

# The exposure column as it would be under each arm of the contrast.
exposure_arms <- function(contrast, column) {
  if (contrast$kind == "shift") {
    return(list(reference = column, exposed = column + contrast$shift))
  }
  lapply(contrast[c("reference", "exposed")], function(value) {
    column[] <- value
    column
  })
}
