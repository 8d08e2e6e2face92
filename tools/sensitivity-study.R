# Rscript tools/sensitivity-study.R [ROWS]: simulates a known confounder of mediator and outcome for
# every kind of fit, and prints the indirect effect: true, as fitted, and at the true correlation.

library(throughline)
source("tests/testthat/helper-sensitivity.R")
options(cli.progress_show_after = Inf, width = 120)
rows <- as.numeric(c(commandArgs(trailingOnly = TRUE), 10000)[[1]])

either <- c("gaussian", "logistic", "probit", "ordinal", "poisson", "negative_binomial")
mediators <- c(either, "hurdle")
outcomes <- c(either, "weibull")
pairs <- unique(c(
  lapply(mediators, c, "gaussian"), lapply(outcomes, \(outcome) c("gaussian", outcome)),
  lapply(outcomes, \(outcome) c("logistic", outcome)), list(c("probit", "probit"))
))
triples <- list(
  rep("gaussian", 3), c("logistic", "gaussian", "logistic"), c("gaussian", "probit", "gaussian")
)
forests <- expand.grid(
  m = c("gaussian", "probit"), y = c("gaussian", "probit"), method = c("structured", "paper"),
  stringsAsFactors = FALSE
)
cases <- c(
  lapply(pairs, \(families) list(families = families, confounded = 1, chains = 1, iter = 1000)),
  Map(list, families = rep(triples, each = 2), confounded = 1:2, chains = 1, iter = 1000),
  Map(list, families = Map(c, forests$m, forests$y), confounded = 1, method = forests$method)
)

results <- lapply(seq_along(cases), function(index) {
  case <- cases[[index]]
  set.seed(index)
  effects <- do.call(recovery, c(list(rows), case))
  own <- effects[if (length(case$families) == 3 && case$confounded == 1) 3 else 2, ]
  data.frame(
    fit = if (is.null(case$method)) "regression" else case$method,
    families = toString(case$families), confounded = case$confounded,
    own[c("effect", "truth", "naive", "estimate", "lower", "upper")],
    removed = 1 - abs(own$estimate - own$truth) / abs(own$naive - own$truth),
    covered = sum(effects$lower <= effects$truth & effects$truth <= effects$upper),
    of = nrow(effects)
  )
})
results <- do.call(rbind, results)
print(format(results, digits = 2, nsmall = 3), row.names = FALSE)
cat(sprintf(
  "\nShare of the bias removed: median %.2f, least %.2f. Intervals that cover: %d of %d.\n",
  median(results$removed), min(results$removed), sum(results$covered), sum(results$of)
))
