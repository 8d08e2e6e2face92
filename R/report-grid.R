# Grids of predictors' values, on which plots show a model.

has_few_values <- function(column) {
  is.factor(column) || length(unique(column)) <= 2
}

predictor_grid <- function(columns, size) {
  expand.grid(KEEP.OUT.ATTRS = FALSE, lapply(columns, function(column) {
    if (has_few_values(column)) {
      sort(unique(column))
    } else {
      seq(min(column, na.rm = TRUE), max(column, na.rm = TRUE), length.out = size)
    }
  }))
}

# Fills in the columns of `data` that the grid lacks, with the mean or the most common value.
with_typical_values <- function(grid, data) {
  for (name in setdiff(names(data), names(grid))) {
    column <- data[[name]]
    grid[[name]] <- if (has_few_values(column)) {
      column[which.max(tabulate(match(column, column)))]
    } else {
      mean(column, na.rm = TRUE)
    }
  }
  grid
}
