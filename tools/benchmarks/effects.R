# Reading a fit: each job may take as long as the fit did, or two seconds if that is more.
source("tools/benchmarks/timing.R")

simulated <- function(rows, covariates) {
  set.seed(1)
  x <- matrix(stats::rnorm(rows * covariates), rows)
  t <- stats::rbinom(rows, 1, stats::plogis(0.5 * x[, 1]))
  m1 <- stats::rbinom(rows, 1, stats::plogis(t + x[, 2]))
  m2 <- stats::rnorm(rows, t + m1)
  y <- stats::rbinom(rows, 1, stats::plogis(0.5 * (t + m1 + m2 + x[, 1]) - 1))
  data.frame(x, t, m1, m2, y)
}

grDevices::pdf(NULL)
jobs <- list(
  "mediation_effects(), all 33" = function(fit) mediation_effects(fit, "all"),
  "decompositions" = function(fit) mediation_effects(fit, "decompositions"),
  "by thirds" = function(fit) mediation_effects(fit, by = "X1"),
  "each person" = function(fit) predict(fit, type = "effects"),
  "interventional" = function(fit) mediation_effects(fit, "interventional"),
  "summary()" = function(fit) utils::capture.output(summary(fit)),
  "plot()" = function(fit) print(plot(fit)),
  "diagram" = function(fit) print(plot(fit, "diagram")),
  "trace" = function(fit) print(plot(fit, "trace")),
  "raftery_lewis()" = raftery_lewis,
  "methods_paragraph()" = methods_paragraph
)

for (size in list(c(200, 3), c(10000, 3), c(10000, 50), c(100000, 3))) {
  data <- simulated(size[1], size[2])
  covariates <- paste0("X", seq_len(size[2]))
  kept <- new.env()
  fitting <- cpu_time(
    kept$fit <- bayes_med_ordered(
      data, "t", c("m1", "m2"), "y", covariates, model = chosen_model, seed = 1
    ),
    times = 1
  )
  label <- sprintf("%d x %d: ", size[1], size[2])
  report(paste0(label, "the fit"), fitting)
  for (name in names(jobs)) {
    report(paste0(label, name), cpu_time(jobs[[name]](kept$fit), times = 1), max(fitting, 2), 1)
  }
}
