# New people, coded as the sample was. Returns `data`, `rows`, `n_given`, `row_names` and `missing`,
# as `prepare_sample()` does.
prepare_newdata <- function(sample, newdata, columns) {
  check_data_frame(newdata, "newdata")
  given <- pick_columns(newdata, as.character(columns), "newdata")
  people <- complete_rows(newdata, Map(
    function(column, name) plain_column(in_sample_units(sample, name, column), name),
    given, names(given)
  ))
  recode <- function(column, original, name) {
    known <- sample$data[[name]]
    if (is_survival(known) != is_survival(column)) {
      stop_input("{.var {name}} must be a {.fn Surv} column in both the fit and {.arg newdata}.")
    }
    if (is_survival(known)) {
      settle_survival(column, name, "outcome", people$rows)$values
    } else if (is.factor(known)) {
      as_known_levels(column, original, name, known, level_codes(sample$data, name))
    } else {
      as_known_numbers(sample, column, name, people$rows)
    }
  }
  recoded <- Map(recode, people$data, given, names(given))
  people$data <- new_frame(recoded, length(people$rows))
  people
}

as_known_levels <- function(column, original, name, known, codes) {
  values <- unique(column)
  labels <- value_labels(original, values)
  text <- labels %||% as.character(values)
  position <- match_levels(text, levels(known))
  if (is.double(values) && !is.null(codes) && (is.null(labels) || anyNA(position))) {
    position <- match(values, codes)
  }
  if (anyNA(position)) {
    position <- match_levels(values, levels(known))
  }
  if (anyNA(position)) {
    stop_unseen(name, text[is.na(position)], levels(known))
  }
  new_factor(position[match(column, values)], levels(known), is.ordered(known))
}

as_known_numbers <- function(sample, column, name, rows) {
  pair <- sample$pairs[[name]]
  levels <- sample$levels[[name]]
  if (!is.double(column)) {
    text <- as.character(column)
    numbers <- if (identical(pair, c(0, 1)) && all(text %in% c("FALSE", "TRUE"))) {
      as.double(text == "TRUE")
    } else if (!is.null(levels) && anyNA(parse_numbers(text))) {
      pair[match_levels(text, levels)]
    } else {
      parse_numbers(text)
    }
    if (anyNA(numbers)) {
      stop_input(c(
        "{.var {name}} in {.arg newdata} holds {.val {text[is.na(numbers)][1]}}.",
        i = "It must be numbers, as in the data that were fitted."
      ))
    }
    column <- numbers
  }
  check_numbers(column, name, rows)
  if (!is.null(levels) && !all(column %in% pair)) {
    stop_unseen(name, setdiff(column, pair), pair)
  }
  column
}

stop_unseen <- function(name, unseen, known) {
  stop_input(c(
    "{.var {name}} in {.arg newdata} holds {.val {unseen}}, which the fit has not seen.",
    i = "Use {.or {.val {known}}}."
  ))
}
