# At most `most` of the values, evenly spread: the people that a plot can show, or the rows and
# draws that are enough for a check.
evenly_spread <- function(values, most) {
  values[round(seq(1, length(values), length.out = min(most, length(values))))]
}

# The same for a data frame's rows.
spread_rows <- function(data, most) {
  data[evenly_spread(seq_len(nrow(data)), most), , drop = FALSE]
}
