# A later model's factors as functions of a mediator, in the form that g-computation evaluates: a
# polynomial where they are one, and otherwise a table.

table_points <- 20001
curve_points <- 4001

# Evenly spaced `points` in the units of the mediator's own model, and the data's `column` there.
# The grid passes through `at`, so that a fixed mediator needs no interpolation.
mediator_grid <- function(mediator, piece, sample, at = NULL) {
  column <- sample$data[[mediator$response]]
  kind <- family_traits(mediator)$values
  few <- if (is.factor(column)) {
    factor(levels(column), levels(column), ordered = is.ordered(column))
  } else if (kind != "counts") {
    mediator$family$scores %||% sample$pairs[[mediator$response]]
  }
  grid <- few %||% defined_grid(piece, column, kind == "counts", at)
  codes <- response_codes(mediator, sample, grid)
  list(points = (codes - mediator$centre) / mediator$scale, column = grid)
}

piece_at <- function(piece, values) {
  do.call(cbind, piece_values(piece, stats::setNames(list2DF(list(values)), piece$uses)))
}

# Well beyond the observed values, except on a side where the piece breaks down: there it stops
# half way from the last observed value to that point.
defined_grid <- function(piece, column, is_count, at) {
  observed <- range(column)
  spaced <- function(limits, through = limits[1]) {
    step <- if (is_count) ceiling(limits[2] / 1e6) else diff(limits) / (table_points - 1)
    through + step * seq(ceiling((limits[1] - through) / step), (limits[2] - through) / step)
  }
  limits <- if (is_count) c(0, 10 * observed[2] + 100) else observed + c(-8, 8) * stats::sd(column)
  grid <- spaced(limits)
  broken <- breakdowns(piece, grid, observed)
  nearest <- c(max(broken[broken < observed[1]], -Inf), min(broken[broken > observed[2]], Inf))
  is_close <- is_count | abs(nearest - observed) < 4 * diff(grid[1:2])
  limits <- ifelse(is.finite(nearest), ifelse(is_close, observed, (nearest + observed) / 2), limits)
  grid <- spaced(range(limits, at), at %||% limits[1])
  if (!is_count) {
    check_no_jump_at_ties(piece, column)
  }
  gaps <- grid[!is.finite(rowSums(piece_at(piece, grid)))]
  if (length(gaps) > 0) {
    stop_formula(c(
      "{.code {piece$label}} is not defined where {piece$uses} = {signif(gaps[1], 3)}, a value that
       the model of {.var {piece$uses}} can give.",
      i = "For a mediator with a few ordered values, use the {.val ordinal} family."
    ))
  }
  grid
}

# The points at which a piece is undefined, or has a pole as `1 / m` has.
breakdowns <- function(piece, grid, observed) {
  size <- rowSums(abs(piece_at(piece, grid)))
  usual <- max(size[grid >= observed[1] & grid <= observed[2]], 0, na.rm = TRUE)
  is_peak <- size > c(Inf, size[-length(size)]) & size >= c(size[-1], Inf)
  grid[which(!is.finite(size) | (is_peak & size > 10 * usual))]
}

# A normal variable falls on either side of a tied value, where the data all fall on one.
check_no_jump_at_ties <- function(piece, column) {
  tied <- column[duplicated(column)]
  if (length(tied) == 0) {
    return()
  }
  nudge <- 1e-6 * stats::sd(column)
  values <- piece_at(piece, tied)
  jump <- abs(piece_at(piece, tied - nudge) - values) + abs(piece_at(piece, tied + nudge) - values)
  jumps <- tied[which(rowSums(jump) > 0.05 * diff(range(piece_at(piece, column))))]
  if (length(jumps) > 0.005 * length(column)) {
    stop_formula(c(
      "{.code {piece$label}} jumps at {piece$uses} = {jumps[1]}, which many rows have but which a
       Gaussian model never gives exactly.",
      i = "Put the threshold between two values, or give {.var {piece$uses}} a count or ordinal
           family."
    ))
  }
}

# The basis of each of the model's factors in `which`, which all come from one piece.
mediator_bases <- function(model, which, mediator, sample, at) {
  design <- model$design
  piece <- design$pieces[[design$factors[[which[1]]]$piece]]
  is_number_itself <- is.name(piece$expression) && is.null(piece$levels) &&
    family_traits(mediator)$values %in% c("numbers", "counts")
  if (is_number_itself) {
    line <- list(polynomial = c(mediator$centre, mediator$scale))
    curves <- if (length(which) > 1) curve_bases(model, which[-1], mediator, sample, at)
    return(c(list(line), curves))
  }
  grid <- mediator_grid(mediator, piece, sample, at)
  data <- stats::setNames(list2DF(list(grid$column)), piece$uses)
  lapply(factor_values(design, data, which), as_basis, grid$points)
}

# The added curves are smooth and defined everywhere, so a plain grid will do.
curve_bases <- function(model, which, mediator, sample, at) {
  column <- sample$data[[mediator$response]]
  grid <- if (family_traits(mediator)$values == "counts") {
    top <- max(10 * max(column) + 100, at)
    seq(0, top, by = ceiling(top / 1e5))
  } else {
    limits <- range(range(column) + c(-4, 4) * stats::sd(column), at)
    seq(limits[1], limits[2], length.out = curve_points)
  }
  at_values <- function(values) {
    # Under a log link, a square that went on beyond the data could make the mean infinite.
    if (family_traits(model)$values == "counts") {
      values <- pmin(pmax(values, min(column)), max(column))
    }
    factor_values(model$design, stats::setNames(list2DF(list(values)), mediator$response), which)
  }
  # No data hold a curve between two values that many rows share, so there it is straight.
  seen <- unique(evenly_spread(column, 5000))
  is_inner <- grid > min(seen) & grid < max(seen) & length(seen) < min(length(column), 5000) / 4
  Map(function(values, known) {
    values[is_inner] <- stats::approx(seen, known, grid[is_inner])$y
    as_basis(values, (grid - mediator$centre) / mediator$scale, 2)
  }, at_values(grid), at_values(seen))
}

as_basis <- function(values, points, highest_degree = 6) {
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
