# Checks of single arguments. Each names the argument, and says what it must be.

stop_argument <- function(name, expected, value) {
  is_single <- is.atomic(value) && length(value) == 1
  given <- if (is_single) "{.val {value}}" else "{.obj_type_friendly {value}}"
  stop_usage(paste0("{.arg {name}} must be {expected}, not ", given, "."))
}

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && !is.na(value)
}

check_count <- function(value, name, min = 1, max = .Machine$integer.max) {
  if (!is_number(value) || value != round(value) || value < min || value > max) {
    stop_argument(name, paste("a whole number from", big_number(min), "to", big_number(max)), value)
  }
}

check_number <- function(value, name, above = -Inf, below = Inf) {
  if (!is_number(value) || value <= above || value >= below) {
    limits <- c(if (above > -Inf) paste("above", above), if (below < Inf) paste("below", below))
    stop_argument(name, trimws(paste("a finite number", paste(limits, collapse = " and "))), value)
  }
}

check_prob <- function(value, name = "prob") {
  check_number(value, name, above = 0, below = 1)
}

check_flag <- function(value, name) {
  if (!rlang::is_bool(value)) {
    stop_argument(name, "TRUE or FALSE", value)
  }
}

# Returns the choice. The whole vector of choices, as in a signature, means its first.
check_choice <- function(value, name, choices) {
  if (identical(value, choices)) {
    return(choices[[1]])
  }
  if (!rlang::is_string(value) || !value %in% choices) {
    stop_argument(name, cli::format_inline("{.or {.val {choices}}}"), value)
  }
  value
}

# The calling function's arguments of these `names` must be given, and must have a value.
check_given <- function(names, env = parent.frame()) {
  for (name in names) {
    if (eval(call("missing", as.name(name)), env)) {
      stop_usage("{.arg {name}} must be given.")
    }
    withCallingHandlers(get(name, env), error = function(error) {
      if (!inherits(error, "throughline_error")) {
        stop_throughline(c(
          "{.arg {name}} has no value.",
          i = if (!name %in% c("data", "dag")) "Put column names in quotes, as in {.val age}."
        ), "throughline_error_argument", error)
      }
    })
  }
}

check_dots_empty <- function(...) {
  if (...length() > 0) {
    given <- rlang::names2(rlang::enexprs(...))
    given[given == ""] <- "an unnamed one"
    stop_usage("Unknown argument{?s}: {.arg {given}}.")
  }
}
