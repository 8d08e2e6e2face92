# The draws of the `means`, and of any `coefficients` to show, with the priors' SDs times `width`.
under_wider_prior <- function(fit, width, population) {
  UseMethod("under_wider_prior")
}

vary_prior <- function(fit, request,
                       widths = c(0.5, 2, if (fitted_by(fit, "throughline_regression")) 10)) {
  check_settings(widths, "widths", 0.01, 100)
  settings <- data.frame(width = sort(unique(c(1, widths))))
  posteriors <- lapply(settings$width, function(width) {
    pool_draws(fit, function(fit) under_wider_prior(fit, width, request$population))
  })
  own <- settings$width == 1
  with_moves <- function(draws, request) {
    table <- settings_table(settings, draws, request)
    moves <- vapply(draws, colMeans, colMeans(draws[[1]])) - colMeans(draws[own][[1]])
    spread <- apply(draws[own][[1]], 2, stats::sd)
    cbind(table, move = c(moves / ifelse(spread > 0, spread, 1)))
  }
  effects <- lapply(posteriors, \(one) contrast_draws(one$means, request$weights, request$scale))
  coefficients <- lapply(posteriors, `[[`, "coefficients")
  terms <- data.frame(term = colnames(coefficients[[1]]))
  list(
    table = with_moves(effects, request),
    coefficients = if (nrow(terms) > 0) {
      with_moves(coefficients, list(rows = terms, scale = "difference", prob = request$prob))
    }
  )
}
