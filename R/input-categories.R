# Text and factors: tells categories from numbers, identifiers and slips of typing.

# What is left of a value when letter case and spacing are ignored.
text_key <- function(text) {
  gsub("[\\h\\v]+", " ", tolower(trim_text(text)), perl = TRUE)
}

is_no_yes <- function(values) {
  list(text_key(values)) %in% list(c("no", "yes"), c("false", "true"))
}

parse_numbers <- function(text) {
  suppressWarnings(as.double(trim_text(text)))
}

# Text as a factor in an order that no locale changes, which puts no before yes and false before
# true. Two values that are both numbers become those numbers.
text_column <- function(column, name) {
  values <- unique(column)
  numbers <- parse_numbers(values)
  if (length(values) <= 2 && !anyNA(numbers) && !anyDuplicated(numbers)) {
    return(numbers[match(column, values)])
  }
  values <- values[order(enc2utf8(text_key(values)), method = "radix")]
  codes <- match(column, values)
  counts <- tabulate(codes, length(values))
  check_not_numbers(values, counts, name)
  placeholders <- values[is_placeholder(values)]
  if (length(placeholders) > 0) {
    stop_input(c(
      "{.var {name}} holds {.val {placeholders}}, which look{?s/} like a missing value.",
      i = "Set missing values to {.code NA}, for example with {.arg na.strings} when reading the
           file. To keep them as a category, convert the column with {.fn factor}."
    ))
  }
  check_categories(values, counts, name)
  new_factor(codes, trim_text(values))
}

# A factor was made on purpose, so only one with many levels is suspected of being numbers.
factor_column <- function(column, name) {
  counts <- tabulate(column, nlevels(column))
  column <- keep_levels(column, which(counts > 0))
  counts <- counts[counts > 0]
  values <- levels(column)
  are_codes <- all(grepl("^[0-9]+$", values))
  if (length(values) > 10 && !are_codes && !is.ordered(column)) {
    check_not_numbers(values, counts, name, is_factor = TRUE)
  }
  check_categories(values, counts, name)
  placeholders <- values[is_placeholder(values)]
  if (length(placeholders) > 0) {
    inform_throughline(
      "{.var {name}} has the {cli::qty(placeholders)}level{?s} {.val {placeholders}}, taken as a
       category. Set missing values to {.code NA}.",
      "throughline_message_categories"
    )
  }
  column
}

# What people and spreadsheets write in a cell that has no value.
is_placeholder <- function(values) {
  grepl(
    "^(n[./]?a\\.?|<na>|nan|null|\\\\n|#[a-z/0]+[!?]?|[.?\\p{Pd}]{1,3})$", text_key(values),
    perl = TRUE
  )
}

check_not_numbers <- function(values, counts, name, is_factor = FALSE) {
  text <- trim_text(values)
  mostly <- function(is) mean(is) > 0.5 || sum(counts[is]) > 0.5 * sum(counts)
  date <- "^\\d{1,4}([-/. ])(\\d{1,2}|[A-Za-z]{3,9})\\1\\d{1,4}($|[ T])"
  is_date <- grepl(date, text, perl = TRUE)
  if (length(values) > 2 && mostly(is_date)) {
    stop_input(c(
      "{.var {name}} holds dates as text, such as {.val {values[is_date][1]}}.",
      i = "Convert it with {.fn as.Date}, giving the {.arg format}."
    ))
  }
  number <- "^[\\p{Sm}\\p{Sc}\\p{Pd}('\\h]*[.,]?\\d[\\d.,'\\h]*([eE][-+]?\\d+)?[%)\\p{Sc}]?"
  # Among many values, a number with a unit after it is a number too.
  unit <- if (length(values) > 10) "[\\p{L}/]*\\d?$" else "$"
  is_number <- grepl(paste0(number, unit), text, perl = TRUE)
  if (mostly(is_number)) {
    stop_numbers_as_text(values, name, is_factor)
  }
}

stop_numbers_as_text <- function(values, name, is_factor = FALSE) {
  faulty <- values[is.na(parse_numbers(values))]
  has_commas <- any(grepl("[0-9],[0-9]", faulty))
  stop_input(c(
    "{.var {name}} holds numbers as {if (is_factor) 'a factor' else 'text'}, such as
     {.val {utils::head(if (length(faulty) > 0) faulty else values, 3)}}.",
    i = if (has_commas) {
      "Read decimal commas with {.fn read.csv2} or {.code dec = \",\"}, and remove any that
       separate thousands."
    } else if (length(faulty) > 0) {
      "Replace each such value by a plain number, or by {.code NA} if it is missing
       ({.arg na.strings} does that when reading a file)."
    },
    i = if (is_factor) {
      "For numbers, convert the column with {.code as.numeric(as.character(x))}."
    } else {
      "Convert the column with {.fn as.numeric} for numbers, or {.fn factor} for categories."
    }
  ))
}

check_categories <- function(values, counts, name) {
  n_rows <- sum(counts)
  count <- length(values)
  if (count > input_limits[["categories"]] || count > max(10, n_rows / 3)) {
    cause <- if (count > n_rows / 3) "it looks like an identifier" else "that is past the limit"
    stop_input(c(
      "{.var {name}} has {big_number(count)} different values in {big_number(n_rows)} rows,
       such as {.val {utils::head(values, 3)}}: {cause}.",
      i = "Leave it out, or merge its values into fewer categories
           (at most {input_limits[['categories']]}, and one for every three rows).",
      i = if (count <= n_rows / 2 && count > n_rows / 3) {
        "For matched sets, adjust for the variables that were matched on."
      }
    ))
  }
  keys <- text_key(values)
  if (anyDuplicated(keys)) {
    # Quoted here, because cli would tidy away the very spaces that differ.
    alike <- encodeString(values[keys == keys[anyDuplicated(keys)]], quote = "\"")
    stop_input(c(
      "{.var {name}} has values that differ only by letter case or spaces: {alike}.",
      i = "Spell them one way, for example with {.code tolower(trimws(x))}."
    ))
  }
  # No rule tells every slip from a real category, but a slip is seldom made twice.
  strays <- encodeString(values[counts == 1], quote = "\"")
  if (length(strays) > 0 && count > 2 && n_rows >= 10 * count) {
    inform_throughline(
      "In {.var {name}}, {strays} {?occurs/each occur} in one row only. Correct any slip of typing:
       each spelling is taken as a category of its own.",
      "throughline_message_categories"
    )
  }
}

# The position of each value among the levels, whatever its letter case or spacing.
match_levels <- function(values, levels) {
  match(text_key(as.character(values)), text_key(levels))
}
