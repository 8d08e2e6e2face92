# Columns for the least-squares fits that check a DAG and that read a posterior.

# Each column of `a` times each column of `b`: the columns of their interaction.
row_products <- function(a, b) {
  a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] * b[, rep(seq_len(ncol(b)), each = ncol(a))]
}

indicator_matrix <- function(groups) {
  diag(nlevels(groups))[as.integer(groups), , drop = FALSE]
}

# A natural spline with knots from the first `n` rows, or a factor's indicators.
spline_columns <- function(column, df, n) {
  if (is.factor(column)) {
    return(indicator_matrix(column)[, -1, drop = FALSE])
  }
  values <- unique(column[seq_len(n)])
  if (length(values) == 1) {
    return(matrix(0, length(column), 0))
  }
  if (df == 1 || length(values) == 2) {
    return(matrix(column))
  }
  knots <- stats::quantile(values, seq(0, 1, length.out = min(df + 1, length(values))))
  ends <- c(1, length(knots))
  unclass(splines::ns(column, knots = knots[-ends], Boundary.knots = knots[ends]))
}

# The `kept` columns of `design` that the earlier ones do not determine, standardised by `centre`
# and `scale`, with their cross-products.
independent_basis <- function(design) {
  centre <- colMeans(design)
  columns <- design - rep(centre, each = nrow(design))
  gram <- crossprod(columns)
  scale <- sqrt(diag(gram))
  varies <- which(scale > 1e-10 * sqrt(nrow(design)) * abs(centre))
  if (length(varies) == 0) {
    stop_throughline("The moderators have the same values for everyone. Choose others.")
  }
  gram <- stats::cov2cor(gram[varies, varies, drop = FALSE])
  pivoted <- qr(gram, tol = 1e-9)
  free <- sort(pivoted$pivot[seq_len(pivoted$rank)])
  kept <- varies[free]
  list(
    columns = columns[, kept, drop = FALSE] / rep(scale[kept], each = nrow(design)),
    gram = gram[free, free, drop = FALSE], kept = kept, centre = centre[kept], scale = scale[kept]
  )
}

projection_residuals <- function(basis, estimate) {
  centred <- estimate - mean(estimate)
  centred - drop(basis$columns %*% solve(basis$gram, crossprod(basis$columns, centred)))
}
