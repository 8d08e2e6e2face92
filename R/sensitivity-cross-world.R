# The effects at fixed values of the first mediator's correlation across worlds.
vary_cross_world <- function(fit, request, rho = -5:5 / 5) {
  check_settings(rho, "rho", -1, 1)
  if (n_mediators(fit) != 2) {
    stop_throughline(
      "Only a fit with two mediators has a cross-world correlation.", "throughline_error_argument"
    )
  }
  depends <- uses_cross_world(fit, request$weights)
  worlds <- Filter(is_cross_world, rownames(request$weights))
  draws <- chosen_draws(fit, all = !any(depends))
  means <- pooled_draws(fit, function(fit) {
    check_regressions(fit)
    lapply(rho, function(correlation) {
      changed <- if (any(depends)) {
        setting_means(fit, worlds, draws = draws, correlation = correlation)
      }
      with_changed_means(fit, draws, changed)
    })
  })
  draws <- lapply(means, contrast_draws, request$weights, request$scale)
  list(table = cbind(settings_table(data.frame(rho), draws, request), depends = depends))
}
