# The way back from a coded column to the user's own, on which a formula's terms are computed.
# The analysed data carry a form for each column that coding changed, as their attribute "forms".
#
# values      what the user had for each level, or for each of the numbers in `codes`
# attributes  those that give the user's column its type

column_form <- function(original, coded, rows) {
  form <- list(attributes = type_attributes(original))
  is_same_factor <- is.factor(original) && identical(levels(original), levels(coded))
  if (is_survival(coded) || is_same_factor) {
    return(NULL)
  }
  if (is.factor(coded) || is.character(original)) {
    form$codes <- if (!is.factor(coded)) unique(coded)
    example <- integer()
    example[form_positions(form, coded)] <- rows
    form$values <- if (inherits(original, "integer64")) {
      plain_column(original, "")[example]
    } else {
      unname(.subset(original, example))
    }
  }
  if (length(unlist(form, use.names = FALSE)) > 0) form
}

# Labelled numbers lose the classes of vctrs, whose arithmetic fails unless haven is loaded.
type_attributes <- function(column) {
  own <- function(...) attributes(column)[intersect(c(...), names(attributes(column)))]
  if (inherits(column, "POSIXt")) {
    list(class = c("POSIXct", "POSIXt"), tzone = attr(column, "tzone")[1] %||% "")
  } else if (inherits(column, "Date")) {
    list(class = "Date")
  } else if (inherits(column, "haven_labelled")) {
    c(own("labels"), list(class = "haven_labelled"))
  } else if (inherits(column, "difftime") || is.factor(column)) {
    own("class", "units", "levels")
  }
}

form_positions <- function(form, column) {
  if (is.factor(column)) as.integer(column) else match(column, form$codes)
}

column_forms <- function(data, wanted = names(data)) {
  forms <- attr(data, "forms")
  forms[names(forms) %in% wanted]
}

as_given <- function(column, form) {
  if (!is.null(form$values)) {
    column <- form$values[form_positions(form, column)]
  } else if (!is.null(form$attributes$tzone)) {
    # Days are not exact, and 10:00 must not come back as 09:59:59.
    column <- round(86400 * column, 5)
  }
  `attributes<-`(column, form$attributes)
}

with_given_columns <- function(data, forms) {
  replace(as.list(data), names(forms), Map(as_given, .subset(data, names(forms)), forms))
}

# The number behind each level of a column that came as numbers; otherwise `NULL`.
level_codes <- function(data, name) {
  form <- attr(data, "forms")[[name]]
  if (is.numeric(form$values) && is.null(form$attributes$levels)) as.double(form$values)
}
