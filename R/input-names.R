# Checks of the data frame, and of the names that pick its columns.

stop_input <- function(message, env = parent.frame()) {
  stop_throughline(message, "throughline_error_input", env = env)
}

check_data_frame <- function(data, argument = "data") {
  if (!is.data.frame(data)) {
    stop_input(c(
      "{.arg {argument}} must be a data frame, not {.obj_type_friendly {data}}.",
      i = if (is.matrix(data) || is.list(data)) "Convert it with {.fn as.data.frame}.",
      i = if (rlang::is_string(data)) "Read a file first, for example with {.fn read.csv}."
    ))
  }
  if (nrow(data) == 0) {
    stop_input("{.arg {argument}} has no rows.")
  }
  check_limit(nrow(data), "rows")
}

# The role of each column, named by column.
column_roles <- function(exposure, mediators, outcome, covariates) {
  check_column_names(exposure, "exposure", single = TRUE)
  check_column_names(mediators, "mediators")
  check_column_names(outcome, "outcome", single = TRUE)
  check_column_names(covariates, "covariates")
  roles <- rep(
    c("exposure", "mediator", "outcome", "covariate"),
    c(1, length(mediators), 1, length(covariates))
  )
  names(roles) <- c(exposure, mediators, outcome, covariates)
  repeated <- anyDuplicated(names(roles))
  if (repeated > 0) {
    stop_repeated_column(names(roles)[repeated], roles)
  }
  check_limit(length(roles), "columns")
  roles
}

check_column_names <- function(value, role, single = FALSE) {
  is_names <- is.character(value) && !anyNA(value) && all(nzchar(value))
  if (single && !(is_names && length(value) == 1)) {
    stop_input(c(
      "The {role} must be one column name, not {.obj_type_friendly {value}}.",
      i = "Give the name in quotes, as in {.code \"age\"}."
    ))
  }
  if (!is_names && !is.null(value)) {
    stop_input(c(
      "The {role} must be column names, none empty or missing, not {.obj_type_friendly {value}}.",
      i = "Give the names in quotes, as in {.code c(\"age\", \"sex\")}."
    ))
  }
}

stop_repeated_column <- function(name, roles) {
  own <- unique(roles[names(roles) == name])
  if (length(own) == 1) {
    stop_input("{.var {name}} is listed twice as a {own}. List it once.")
  }
  stop_input("{.var {name}} is given as {paste(own, collapse = ' and as ')}. Give it one role.")
}

# The named columns as a list, untouched.
pick_columns <- function(data, wanted, argument = "data") {
  position <- match(wanted, names(data))
  if (anyNA(position)) {
    stop_unknown_columns(wanted[is.na(position)], names(data), argument)
  }
  repeated <- intersect(wanted, names(data)[duplicated(names(data))])
  if (length(repeated) > 0) {
    stop_input(c(
      "{.arg {argument}} has more than one column named {.var {repeated}}.",
      i = "Rename or remove the duplicates."
    ))
  }
  stats::setNames(.subset(data, position), wanted)
}

stop_unknown_columns <- function(unknown, available, argument) {
  available <- available[!is.na(available) & validEnc(available)]
  nearest <- unlist(lapply(utils::head(unknown, 5), nearest_name, available))
  # A wrong separator leaves the whole header in one name.
  is_unsplit <- length(available) == 1 && grepl(".[.;,\t|].+[.;,\t|].", available)
  stop_input(c(
    "{.arg {argument}} has no {cli::qty(unknown)}column{?s} {.var {unknown}}.",
    i = if (is_unsplit) {
      "It has one column, {.var {available}}: the file was read with the wrong separator.
       Try {.fn read.csv2} for semicolons, {.fn read.delim} for tabs or {.fn read.csv} for commas."
    } else if (length(nearest) > 0) {
      "Did you mean {.var {nearest}}?"
    } else {
      "Its columns are {.var {available}}. If those are not your column names, check that the
       header is the first line read ({.arg skip}) and that the separator is right ({.arg sep})."
    }
  ))
}

# The closest name, or nothing if none is close. Case and punctuation, which readers of files
# change, do not count.
nearest_name <- function(name, available) {
  if (!validEnc(name)) {
    return(NULL)
  }
  simplify <- function(text) gsub("[[:punct:][:space:]]", "", tolower(text))
  distance <- drop(utils::adist(simplify(name), simplify(available)))
  contains <- startsWith(simplify(available), simplify(name)) & nchar(name) > 2
  close <- which(distance <= ceiling(nchar(name) / 3) & distance < nchar(name) | contains)
  available[close[which.min(distance[close])]]
}
