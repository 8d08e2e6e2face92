# Each column of `a` times each column of `b`: the columns of their interaction.
row_products <- function(a, b) {
  a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] * b[, rep(seq_len(ncol(b)), each = ncol(a))]
}
