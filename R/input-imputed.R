# Reads multiply imputed data, in any of their layouts, as a list of completed data frames.

# What mice, SPSS, SAS and Stata call the imputation's number and the person's, also once
# `read.csv()` or `make.names()` has changed the name.
stack_columns <- c(
  imputation = "^(\\.imp|imputation_|x?[_.]imputation_|x?[_.]mi_m)$",
  person = "^(\\.id|x?[_.]mi_id)$"
)

stack_column <- function(data, kind) {
  grep(stack_columns[[kind]], names(data), ignore.case = TRUE, useBytes = TRUE)
}

is_imputed <- function(data) {
  if (is.data.frame(data)) {
    marker <- stack_column(data, "imputation")
    return(length(marker) > 0 && sum(!is.na(unique(.subset2(data, marker[1])))) > 1)
  }
  inherits(data, "mids") || (is.list(data) && any(vapply(data, is.data.frame, NA)))
}

completed_data <- function(data) {
  if (inherits(data, "mids")) {
    if (!rlang::is_installed("mice")) {
      stop_input("Install the mice package to analyse a {.cls mids} object.")
    }
    data <- mice::complete(data, "all")
  } else if (is.data.frame(data)) {
    data <- unstack_imputations(as.data.frame(data))
  }
  frames <- vapply(data, is.data.frame, NA)
  if (!all(frames)) {
    stop_input("Element {which(!frames)[1]} of the list in {.arg data} is not a data frame.")
  }
  if (length(data) < 2) {
    stop_input(c(
      "{.arg data} holds one imputation, which cannot show how uncertain the missing values are.",
      i = "Impute several times, or pass that one completed data frame alone."
    ))
  }
  rows <- vapply(data, nrow, 0)
  if (any(rows != rows[1])) {
    stop_input(c(
      "The imputations in {.arg data} have {.val {unique(rows)}} rows.",
      i = "Each must hold the same people, and in a list they must be in the same order."
    ))
  }
  attr(data[[1]], "observed_rows") <- observed_rows(data)
  data
}

# Those in which nothing was imputed. Only there does a computed column still show its sources.
observed_rows <- function(frames) {
  agrees <- function(first, other) {
    is_plain <- is.atomic(first) && is.null(dim(first)) && length(first) == length(other)
    if (is_plain) !(unclass(first) != unclass(other)) %in% TRUE else TRUE
  }
  with_first <- function(frame) Map(agrees, frames[[1]], as.list(frame)[names(frames[[1]])])
  which(Reduce(`&`, unlist(lapply(frames[-1], with_first), recursive = FALSE)))
}

unstack_imputations <- function(data) {
  marker <- stack_column(data, "imputation")[1]
  name <- names(data)[marker]
  number <- imputation_numbers(data[[marker]], name)
  person <- stack_column(data, "person")[1]
  rows <- split(seq_along(number), number)
  imputed <- rows[names(rows) != "0"]
  if (!is.na(person)) {
    imputed <- lapply(imputed, rows_by_person, rows[["0"]], data[[person]])
  } else if (length(unique(lengths(imputed))) == 1) {
    imputed <- in_matching_order(imputed, data)
  }
  inform_throughline(
    "{.var {name}} marks {length(imputed)} stacked imputation{?s}. Each is analysed on its own.",
    "throughline_message_imputed"
  )
  lapply(unname(imputed), function(own) `row.names<-`(data[own, -marker, drop = FALSE], NULL))
}

# 0 is the data before imputation, which SPSS labels "Original data".
imputation_numbers <- function(column, name) {
  if (is.numeric(column)) {
    return(plain_column(column, name))
  }
  text <- as.character(column)
  numbers <- parse_numbers(gsub("\\D", "", text))
  replace(numbers, is.na(numbers) & !is_blank(text, name), 0)
}

# Stata's style `mlong` repeats only the incomplete rows, so the others come from the `original`.
rows_by_person <- function(rows, original, person) {
  rows <- c(rows, original[!person[original] %in% person[rows]])
  key <- if (is.numeric(person)) as.double(person[rows]) else as.character(person[rows])
  rows[order(parse_numbers(key), key, method = "radix")]
}

# With nothing to name the people, they are matched on the columns that were not imputed.
in_matching_order <- function(imputed, data) {
  is_shared <- function(column, arrange = identity) {
    values <- lapply(imputed, function(rows) arrange(unname(.subset(column, rows))))
    all(vapply(values, identical, NA, values[[1]]))
  }
  sorted <- function(values) sort(values, na.last = TRUE, method = "radix")
  plain <- Filter(function(column) is.atomic(column) && is.null(dim(column)), as.list(data))
  shared <- unname(Filter(function(column) is_shared(column, sorted), plain))
  # An imputed column with few values can have the same counts every time, so those come last.
  shared <- shared[order(-vapply(shared, function(column) length(unique(column)), 0))]
  if (length(shared) == 0 || all(vapply(shared, is_shared, NA))) {
    return(imputed)
  }
  orders <- lapply(imputed, function(rows) {
    do.call(order, c(lapply(shared, .subset, rows), method = "radix"))
  })
  Map(function(rows, own) rows[own][order(orders[[1]])], imputed, orders)
}
