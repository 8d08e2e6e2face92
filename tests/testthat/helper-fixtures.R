# Numbers that together need every part of a fit: its stored means, its models and its data.
fixture_results <- function(fit) {
  list(
    effects = mediation_effects(fit, "all")$estimate,
    predictions = unname(as.matrix(predict(fit, fit$sample$data[1:3, ]))),
    likelihood = unname(colMeans(log_lik(fit))[1:3])
  )
}
