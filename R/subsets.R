# At most `most` of the values, evenly spread: the people that a plot can show, or the rows and
# draws that are enough for a check.
evenly_spread <- function(values, most) {
  values[round(seq(1, length(values), length.out = min(most, length(values))))]
}

# The same for a data frame's rows.
spread_rows <- function(data, most) {
  subset_rows(data, evenly_spread(seq_len(nrow(data)), most))
}

# Until the survival package is loaded, `[` flattens a `Surv` column and `list2DF()` miscounts it.
subset_rows <- function(data, rows) {
  new_frame(lapply(data, take_rows, rows), length(rows))
}

new_frame <- function(columns, rows) {
  structure(columns, row.names = .set_row_names(rows), class = "data.frame")
}

take_rows <- function(column, rows) {
  if (is_survival(column)) new_survival(unclass(column)[rows, ]) else column[rows]
}
