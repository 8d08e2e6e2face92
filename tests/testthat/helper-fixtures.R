# Numbers that together need every part of a fit: its stored means, its models and its data.
fixture_results <- function(fit) {
  people <- fit$sample$data[1:3, ]
  list(
    effects = mediation_effects(fit, "all", population = FALSE)$estimate,
    predictions = unname(as.matrix(predict(fit, people))),
    likelihood = unname(colMeans(log_lik(fit, people)))
  )
}
