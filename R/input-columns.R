# Reduces the many types of column to three: a double, a factor, or a right-censored `Surv`.

# Undoes how a column is stored, leaving a `Surv`, a factor, text or doubles in which whatever is
# missing is `NA`. A double without attributes is not copied.
plain_column <- function(column, name) {
  if (is_survival(column)) {
    return(plain_survival(column, name))
  }
  if (inherits(column, "haven_labelled")) {
    column <- without_declared_missing(column)
  }
  if (inherits(column, c("Date", "POSIXt"))) {
    return(as.double(column) / if (inherits(column, "POSIXt")) 86400 else 1)
  }
  if (inherits(column, "integer64")) {
    return(integer64_numbers(column))
  }
  check_column_type(column, name)
  if (is.factor(column)) {
    blank <- is_blank(levels(column), name)
    if (any(blank)) keep_levels(column, which(!blank)) else column
  } else if (is.logical(column)) {
    new_factor(as.integer(column) + 1L, c("FALSE", "TRUE"))
  } else if (is.character(column)) {
    values <- unique(column <- as.character(column))
    replace(column, column %in% values[is_blank(values, name)], NA)
  } else {
    as.double(column)
  }
}

# Without bit64 loaded, as after `readRDS()`, `as.double()` would read the bits as a double's.
integer64_numbers <- function(column) {
  bytes <- writeBin(as.vector(unclass(column)), raw(), endian = "little")
  words <- readBin(bytes, "integer", length(bytes), size = 2, signed = FALSE, endian = "little")
  words <- matrix(words, 4)
  high <- words[3, ] + 2^16 * (words[4, ] - 2^16 * (words[4, ] >= 2^15))
  numbers <- 2^32 * high + (words[1, ] + 2^16 * words[2, ])
  replace(numbers, numbers == -2^63, NA)
}

# A copy to keep in a fit: the values and their type, without names or notes.
bare_column <- function(column) {
  if (inherits(column, "POSIXlt")) {
    column <- as.POSIXct(column)
  }
  kept <- c("class", "levels", "units", "tzone", "labels", "na_values", "na_range", "type", "dim")
  if (!all(names(attributes(column)) %in% kept)) {
    headings <- colnames(column)
    attributes(column) <- attributes(column)[names(attributes(column)) %in% kept]
    dimnames(column) <- if (!is.null(headings)) list(NULL, headings)
  }
  column
}

check_column_type <- function(column, name) {
  if (!typeof(column) %in% c("logical", "integer", "double", "character")) {
    stop_input(c(
      "{.var {name}} must hold numbers or categories, not {.obj_type_friendly {column}}.",
      i = if (is.list(column)) "Give it one plain value a row, for example with {.fn unlist}."
    ))
  }
  if (length(column) != NROW(column)) {
    stop_input(c(
      "{.var {name}} is a matrix of {NCOL(column)} columns.",
      i = "Make each a column of the data frame."
    ))
  }
}

plain_survival <- function(column, name) {
  if (!identical(attr(column, "type"), "right")) {
    stop_input("{.var {name}} must be right-censored, as from {.code Surv(time, event)}.")
  }
  new_survival(unclass(column))
}

without_declared_missing <- function(column) {
  values <- as.vector(unclass(column))
  declared <- values %in% attr(column, "na_values")
  range <- attr(column, "na_range")
  if (!is.null(range)) {
    declared <- declared | (values >= range[1] & values <= range[2])
  }
  replace(values, which(declared), NA)
}

# haven's labels of the distinct `values`, or `NULL` unless each has a label of its own.
value_labels <- function(original, values) {
  labels <- attr(original, "labels", exact = TRUE)
  if (!inherits(original, "haven_labelled") || is.null(labels)) {
    return(NULL)
  }
  found <- names(labels)[match(values, labels)]
  if (!anyNA(found) && !anyDuplicated(found)) found
}

new_factor <- function(codes, levels, ordered = FALSE) {
  structure(codes, levels = levels, class = c(if (ordered) "ordered", "factor"))
}

keep_levels <- function(column, kept) {
  codes <- match(seq_len(nlevels(column)), kept)[as.integer(column)]
  new_factor(codes, levels(column)[kept], is.ordered(column))
}

missing_rows <- function(column) {
  if (is_survival(column)) {
    return(which(is.na(rowSums(unclass(column)))))
  }
  if (anyNA(unclass(column))) which(is.na(column)) else integer()
}

# Returns the range. Squares of numbers past these limits overflow.
check_numbers <- function(column, name, rows) {
  range <- c(min(column), max(column))
  if (max(abs(range)) > 1e100) {
    first <- which.max(abs(column) > 1e100)
    stop_input(c(
      "{.var {name}} is {column[first]} in row {rows[first]}.",
      i = if (is.finite(column[first])) {
        "Correct the value, or use larger units."
      } else {
        "Correct infinite values, or set them to {.code NA}. They often come from {.code log(0)}
         or a division by zero."
      }
    ))
  }
  range
}

# 9, 99, 999 and so on, their usual neighbours such as 98, 888 and 99.9, and the negatives of all.
missing_codes <- local({
  nines <- 10^(1:9) - 1
  codes <- c(nines, nines - 1, nines - 2, nines / 9 * 8, nines / 9 * 7, nines[-1] / 10)
  c(codes, -codes)
})

# Such numbers, when they lie far from all the others, are probably codes for "missing".
missing_code_doubt <- function(column, name, range, rows) {
  for (extreme in range[range %in% missing_codes]) {
    is_code <- abs(column - extreme) < abs(extreme) / 4 & column %in% missing_codes
    others <- if (all(is_code)) c(0, 0) else range(column[!is_code])
    if (diff(others) > 0 && min(abs(others - extreme)) > 3 * diff(others)) {
      codes <- vapply(sort(unique(column[is_code])), big_number, "")
      return(doubt("missing_code", c(
        "{.var {name}} is {.or {codes}} in {sum(is_code)} row{?s}, far from its other values:",
        "see {row_words(rows[is_code])}. If that is a code for a missing value, set it to",
        "{.code NA}."
      )))
    }
  }
}

is_blank <- function(values, name) {
  if (!all(validEnc(values)) || any(Encoding(values) == "bytes")) {
    stop_input(c(
      "{.var {name}} holds text that is not valid in its encoding.",
      i = "Read the file again with its own, as in {.code fileEncoding = \"latin1\"}."
    ))
  }
  is.na(values) | !nzchar(trim_text(values))
}

trim_text <- function(text) {
  trimws(text, whitespace = "[\\h\\v]")
}
