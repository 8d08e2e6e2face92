# How the fits grow with rows and covariates, what a second core gains, and what the methods on
# single observations cost beside the fit. Set THROUGHLINE_ROWS to choose the sizes.

source("tools/benchmarks/timing.R")
grDevices::pdf(NULL)

simulated <- function(rows, width) {
  set.seed(rows + width)
  data <- as.data.frame(matrix(stats::rexp(rows * width) - 1, rows))
  data$t <- stats::rbinom(rows, 1, stats::plogis(data$V1 / 2))
  data$m <- data$t + data$V1 + stats::rnorm(rows)
  data$y <- (data$V2 > 0) * data$t + data$m / 2 + data$V3 + stats::rnorm(rows)
  data$event <- stats::rbinom(rows, 1, stats::plogis(data$y / 2 - 1))
  data
}

covariates <- function(data) grep("^V", names(data), value = TRUE)
dag_of <- function(data) {
  paste("dag { {", paste(covariates(data), collapse = " "), "} -> { t m event }",
        "t -> { m event } m -> event }")
}

fitters <- list(
  Gaussian = function(data, ...) {
    bayes_med_ordered(data, "t", "m", "y", covariates(data), model = chosen_model, ...)
  },
  logistic = function(data, ...) {
    dag_bayes_logit(data, dag_of(data), "t", "event", "direct", model = chosen_model, ...)
  },
  structured = \(data, ...) hmbart(data, covariates(data), "t", "m", "y", ...),
  paper = \(data, ...) hmbart(data, covariates(data), "t", "m", "y", method = "paper", ...)
)

every_fit <- list(
  "predict()" = predict,
  "posterior_predict(), 100 draws" = \(fit) posterior_predict(fit, ndraws = 100),
  "log_lik(), 100 draws" = \(fit) log_lik(fit, ndraws = 100),
  "loo() of 200 rows" = \(fit) loo(fit, observations = 200),
  "pp_check()" = \(fit) print(pp_check(fit)),
  "as_draws_df()" = posterior::as_draws_df,
  "tidy() and glance()" = \(fit) list(tidy(fit), glance(fit)),
  "summary()" = \(fit) utils::capture.output(summary(fit))
)
logistic_fit <- list(
  "odds_ratios()" = odds_ratios,
  "check_dag()" = check_dag,
  "plot_dag()" = \(fit) print(plot_dag(fit)),
  "summarize_results()" = \(fit) utils::capture.output(summarize_results(fit)),
  "diagnostic_bayes()" = diagnostic_bayes,
  "compare_bayesm()" = \(fit) compare_bayesm(list(one = fit)),
  "compare_bayesm_by_predictor()" = function(fit) {
    compare_bayesm_by_predictor(models = list(one = fit), var.plot = "V1")
  },
  "logit_prob_plot()" = \(fit) print(logit_prob_plot(model = fit, predictors.plot = c("m", "V1")))
)

# Prints the seconds, against a `budget` if there is one, and the peak memory.
measure <- function(job, code, budget = NA) {
  megabytes <- peak_memory(used <- system.time(code, gcFirst = FALSE))
  seconds <- used[["user.self"]] + used[["sys.self"]]
  report(sprintf("%s (s; %.0f MB)", job, megabytes), seconds, budget, budget / budget)
  seconds
}

# Loading the plotting packages is not timed.
invisible(suppressWarnings(diagnostic_bayes(fitters$logistic(simulated(200, 3)))))

for (rows in scan(text = Sys.getenv("THROUGHLINE_ROWS", "200 10000 100000"), quiet = TRUE)) {
  for (width in c(3, 50)) {
    data <- simulated(rows, width)
    for (kind in names(fitters)) {
      label <- sprintf("%s, %g x %d: ", kind, rows, width)
      fitting <- measure(paste0(label, "the fit"), fit <- fitters[[kind]](data))
      jobs <- c(every_fit, if (kind == "logistic") logistic_fit)
      for (job in names(jobs)) {
        measure(paste0(label, job), jobs[[job]](fit), if (rows == 10000) max(fitting, 2) else NA)
      }
    }
  }
}

data <- simulated(10000, 10)
fitters[["paper, two chains"]] <- \(data, ...) fitters$paper(data, chains = 2, ...)
for (kind in names(fitters)[-1]) {
  elapsed <- vapply(1:2, function(cores) {
    system.time(suppressWarnings(fitters[[kind]](data, cores = cores)))[["elapsed"]]
  }, 0)
  report(paste0(kind, ", 10000 x 10: two cores against one (s)"), elapsed[2], elapsed[1], 1.7)
}
