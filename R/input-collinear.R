# Columns that earlier ones nearly determine, as an admission date does the date of discharge. What
# is left of such a column is small, but it is often what matters: the length of the stay.

collinear_share <- 0.1

# A matrix with a row for each column of `x`, and a column of weights for each nearly determined one
# among the `candidates`: 1 for itself, and minus its coefficients on the few earlier columns that
# determine it. `x %*% weights` is what these leave of it. The attribute "column" says which it is.
near_dependencies <- function(x, candidates = seq_len(ncol(x))) {
  x <- x[evenly_spread(seq_len(nrow(x)), 20000), , drop = FALSE]
  gram <- crossprod(x - rep(colMeans(x), each = nrow(x)))
  norms <- sqrt(diag(gram))
  varies <- which(norms > 0)
  gram <- gram / outer(norms, norms)
  # The pivoting moves exactly determined columns to the end, and leaves the others in order.
  pivoted <- qr(gram[varies, varies, drop = FALSE], tol = 1e-11)
  free <- utils::head(varies[sort(pivoted$pivot[seq_len(pivoted$rank)])], max(0, nrow(x) - 10))
  root <- if (length(free) > 0) suppressWarnings(chol(gram[free, free] + diag(1e-14, length(free))))
  left <- diag(as.matrix(root))^2 * (nrow(x) - 1) / (nrow(x) - seq_along(free))
  found <- intersect(free[left < collinear_share], candidates)
  weights <- vapply(found, function(column) {
    slopes <- needed_slopes(gram, free[free < column], column)
    replace(-slopes * norms[column] / pmax(norms, 1e-300), column, 1)
  }, numeric(ncol(x)))
  structure(matrix(weights, ncol(x)), column = found)
}

# Drops the `earlier` columns one by one, while the rest leave at most half as much again.
needed_slopes <- function(gram, earlier, column) {
  inverse <- solve(gram[earlier, earlier, drop = FALSE], tol = 0)
  slopes <- drop(inverse %*% gram[earlier, column])
  room <- (1 - sum(slopes * gram[earlier, column])) / 2
  repeat {
    costs <- slopes^2 / diag(inverse)
    least <- which.min(costs)
    room <- room - costs[least]
    if (room < 0 || length(earlier) == 1) {
      return(replace(numeric(ncol(gram)), earlier, slopes))
    }
    pull <- inverse[-least, least] / inverse[least, least]
    slopes <- slopes[-least] - pull * slopes[least]
    inverse <- inverse[-least, -least, drop = FALSE] - outer(pull, inverse[least, -least])
    earlier <- earlier[-least]
  }
}
