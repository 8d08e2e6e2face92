# A later model's factors as functions of a mediator, in the form that g-computation evaluates: a
# polynomial where they are one, and otherwise a table.

table_points <- 20001
highest_degree <- 6

# Evenly spaced `points` in the units of the mediator's own model, and the data's `column` there.
mediator_grid <- function(mediator, piece, sample) {
  column <- sample$data[[mediator$response]]
  kind <- family_traits(mediator)$values
  few <- if (is.factor(column)) {
    factor(levels(column), levels(column), ordered = is.ordered(column))
  } else if (kind != "counts") {
    mediator$family$scores %||% sample$pairs[[mediator$response]]
  }
  grid <- few %||% defined_range(piece, column, kind)
  codes <- response_codes(mediator, sample, grid)
  list(points = (codes - mediator$centre) / mediator$scale, column = grid)
}

# Well beyond the observed values, but on a side where the piece is not always defined, up to them.
defined_range <- function(piece, column, kind) {
  observed <- range(column)
  if (kind == "counts") {
    spaced <- function(limits) seq(limits[1], limits[2], by = ceiling(limits[2] / 1e6))
    limits <- c(0, 10 * observed[2] + 100)
  } else {
    spaced <- function(limits) seq(limits[1], limits[2], length.out = table_points)
    limits <- observed + c(-8, 8) * stats::sd(column)
  }
  undefined <- function(grid) {
    values <- piece_values(piece, stats::setNames(list2DF(list(grid)), piece$uses))
    grid[!Reduce(`&`, lapply(values, is.finite))]
  }
  beyond <- undefined(spaced(limits))
  grid <- spaced(ifelse(c(any(beyond < observed[1]), any(beyond > observed[2])), observed, limits))
  gaps <- undefined(grid)
  if (length(gaps) > 0) {
    stop_formula(c(
      "{.code {piece$label}} is not defined where {piece$uses} = {signif(gaps[1], 3)}, a value that
       the model of {.var {piece$uses}} can give.",
      i = "For a mediator with a few ordered values, use the {.val ordinal} family."
    ))
  }
  grid
}

# The basis of each of the design's factors in `which`, which all come from one piece.
mediator_bases <- function(design, which, mediator, sample) {
  piece <- design$pieces[[design$factors[[which[1]]]$piece]]
  is_number_itself <- is.name(piece$expression) && is.null(piece$levels) &&
    family_traits(mediator)$values %in% c("numbers", "counts")
  if (is_number_itself) {
    return(list(list(polynomial = c(mediator$centre, mediator$scale))))
  }
  grid <- mediator_grid(mediator, piece, sample)
  data <- stats::setNames(list2DF(list(grid$column)), piece$uses)
  lapply(factor_values(design, data, which), as_basis, grid$points)
}

as_basis <- function(values, points) {
  reach <- max(abs(points))
  for (degree in seq_len(max(min(highest_degree, length(points) - 2), 1))) {
    nodes <- round(seq(1, length(points), length.out = degree + 1))
    powers <- outer(points / reach, 0:degree, `^`)
    coefficients <- qr.solve(powers[nodes, ], values[nodes], tol = 0)
    if (max(abs(powers %*% coefficients - values)) <= 1e-10 * diff(range(values))) {
      return(list(polynomial = coefficients / reach^(0:degree)))
    }
  }
  list(start = points[1], step = diff(range(points)) / (length(points) - 1), values = values)
}
