# Data in which a DAG is true. Each variable is continuous, skewed, two-valued (perhaps rare) or of
# three categories. With `curved`, causes act through curves and one product.
simulate_from_dag <- function(dag, n, curved = FALSE, binary = NULL) {
  scores <- columns <- list()
  for (name in in_causal_order(dag$arrows, rownames(dag$arrows))) {
    causes <- scores[rownames(dag$arrows)[dag$arrows[, name]]]
    if (curved) {
      product <- if (length(causes) > 1) list(causes[[1]] * causes[[2]] / 2)
      shapes <- list(identity, abs, sin, function(x) x^2 / 2)
      causes <- c(lapply(causes, function(cause) sample(shapes, 1)[[1]](cause)), product)
    }
    effects <- lapply(
      causes, function(cause) cause * sample(c(-1, 1), 1) * stats::runif(1, 0.2, 0.6)
    )
    mean <- Reduce(`+`, effects, numeric(n))
    kinds <- c("normal", "skewed", "binary", "rare", "ordered", "unordered")
    kind <- if (name %in% binary) "binary" else sample(kinds, 1)
    thirds <- findInterval(mean + stats::rlogis(n), c(-0.7, 0.7))
    columns[[name]] <- switch(kind,
      normal = mean + stats::rnorm(n),
      skewed = mean + stats::rexp(n),
      binary = stats::rbinom(n, 1, stats::plogis(mean - 0.5)),
      rare = c("no", "yes")[1 + stats::rbinom(n, 1, stats::plogis(mean - 2.5))],
      factor(thirds, 0:2, c("low", "middle", "high"), ordered = kind == "ordered")
    )
    score <- as.double(if (kind == "rare") columns[[name]] == "yes" else columns[[name]])
    scores[[name]] <- (score - mean(score)) / max(stats::sd(score), 0.3)
  }
  list2DF(columns[measured_variables(dag)])
}
