# The effects at fixed values of the first mediator's correlation across worlds.
vary_cross_world <- function(fit, request, rho = -5:5 / 5) {
  check_settings(rho, "rho", -1, 1)
  if (n_mediators(fit) != 2) {
    stop_usage("Only a fit with two mediators has a cross-world correlation.")
  }
  depends <- uses_cross_world(fit, request$weights)
  worlds <- find_worlds(2, rownames(request$weights))
  worlds <- subset_worlds(worlds, is_cross_world(worlds))
  draws <- chosen_draws(fit, all = !any(depends))
  means <- pool_draws(fit, function(fit) {
    base <- stored_means(fit, request$population)[draws, , drop = FALSE]
    own <- lapply(list(from = fit$means[draws, , drop = FALSE], to = base), `[`, TRUE, worlds$label)
    lapply(rho, function(correlation) {
      changed <- if (any(depends)) {
        # How far the population lies from the sample hardly depends on the correlation.
        means <- setting_means(fit, worlds, draws = draws, correlation = correlation)$draws
        moved_means(fit, means, own$from, own$to)
      }
      with_changed_means(fit, request, base, changed)
    })
  })
  draws <- lapply(means, contrast_draws, request$weights, request$scale)
  list(table = cbind(settings_table(data.frame(rho), draws, request), depends = depends))
}
