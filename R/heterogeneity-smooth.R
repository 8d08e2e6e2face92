# The average effect among people whose moderators have the values in each row of `at`, from the
# same spline regression in every draw. The rows come effect by effect.
smooth_effects <- function(fit, columns, at, effects, prob) {
  smooths <- lapply(rlang::set_names(effects), function(effect) {
    choose_smooth(columns, at, stacked_estimates(fit, effect), length(fit$sample$rows))
  })
  projections <- project_on(fit, lapply(smooths, `[[`, "basis"))
  stack_effects(effects, function(effect) {
    figures <- read_projection(projections[[effect]], smooths[[effect]]$reading, prob)
    figures[c("estimate", "lower", "upper")]
  })
}

# The splines get finer while the Bayesian information criterion says that the estimates need it,
# as they do at a step. mgcv's penalised smooths were no more accurate, and `read_projection()`
# needs a least-squares projection: its intervals do not allow for a penalty's bias. There are `n`
# people, however often the `columns` stack them.
choose_smooth <- function(columns, at, estimate, n) {
  known <- seq_len(nrow(columns))
  size <- min(n / 8, 150)
  best <- list(score = Inf)
  for (df in unique(pmax(1, pmin(round(n^0.25) * c(1, 2, 4), 32, size %/% length(columns))))) {
    design <- smooth_design(rbind(columns, at), nrow(columns), df, size)
    basis <- independent_basis(design[known, , drop = FALSE])
    score <- n * log(sum(projection_residuals(basis, estimate)^2)) + length(basis$kept) * log(n)
    if (score >= best$score) break
    wanted <- scale(design[-known, basis$kept, drop = FALSE], basis$centre, basis$scale)
    best <- list(score = score, basis = basis, reading = cbind(1, wanted))
  }
  best
}

# Splines of each moderator with knots from the first `n` rows, and coarser ones of each pair if
# the whole has at most `size` columns.
smooth_design <- function(columns, n, df, size) {
  main <- do.call(cbind, lapply(columns, spline_columns, df, n))
  for (coarse_df in if (length(columns) > 1) 3:1) {
    coarse <- lapply(columns, spline_columns, coarse_df, n)
    widths <- vapply(coarse, ncol, 0L)
    if (ncol(main) + (sum(widths)^2 - sum(widths^2)) / 2 <= size) {
      pairs <- utils::combn(coarse, 2, function(pair) row_products(pair[[1]], pair[[2]]), FALSE)
      return(do.call(cbind, c(list(main), pairs)))
    }
  }
  main
}
