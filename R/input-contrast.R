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
    return(level_contrast(sample, exposure, contrast))
  }
  if (is.null(contrast)) {
    shift <- stats::sd(column)
    label <- paste0(exposure, " + ", format_values(signif(shift, 3)), " (one SD) vs as observed")
    return(new_contrast("shift", label, shift = shift))
  }
  value_contrast(sample, exposure, contrast)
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
  if (is.null(contrast) && length(text) > 2) {
    stop_input(c(
      "The exposure {.var {exposure}} has {length(text)} levels: {.val {text}}.",
      i = "Choose the reference and the exposed level, as in
           {.code contrast = {deparse1(text[1:2])}}."
    ))
  }
  if (is.null(contrast) && exposure %in% sample$unordered) {
    stop_unordered(exposure, text, "is exposed", "Or use {.code contrast = c(reference, exposed)}.")
  }
  position <- if (is.null(contrast)) 1:2 else contrast_positions(contrast, text, values)
  if (anyNA(position)) {
    stop_input(c(
      "{.arg contrast} holds {.val {as.vector(contrast)[is.na(position)]}}, which the exposure
       {.var {exposure}} never takes in the rows used.",
      i = "Its values are {.val {text}}."
    ))
  }
  check_distinct(position)
  new_contrast("levels", contrast_label(exposure, text[position]), values[position])
}

contrast_positions <- function(contrast, text, values) {
  if (is.double(values) && (is.numeric(contrast) || is.logical(contrast))) {
    position <- match(as.double(contrast), values)
    if (!anyNA(position)) {
      return(position)
    }
  }
  match_levels(contrast, text)
}

value_contrast <- function(sample, exposure, contrast) {
  values <- plain_column(in_sample_units(sample, exposure, contrast), "contrast")
  if (!is.double(values) || any(abs(values) > 1e100)) {
    stop_input("{.arg contrast} must be two finite numbers, as {.var {exposure}} is numeric.")
  }
  check_distinct(values)
  range <- range(sample$data[[exposure]])
  if (any(values < range[1] | values > range[2])) {
    warn_throughline(
      "{.arg contrast} lies outside the range of {.var {exposure}} in the data
       ({paste(format_values(range), collapse = ' to ')}), so the effects are extrapolated.",
      "throughline_extrapolation"
    )
  }
  text <- if (is.numeric(contrast)) format_values(values) else format(contrast)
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
