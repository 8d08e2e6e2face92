# Run by tools/coverage. A line for each study: the worst coverage of its effects under the default,
# under `model = "linear"` and by `mediation::mediate()`; the default's mean coverage; and its mean
# width over the linear model's. The other two get half and a fifth of the replicates.

library(throughline)
options(cli.progress_show_after = Inf, mc.cores = 1)
for (file in c("simulate", "studies", "cohorts")) {
  source(file.path("tools", "regression-study", paste0(file, ".R")))
}
arguments <- commandArgs(TRUE)
replicates <- as.integer(c(arguments, 500)[1])
studies <- c(studies, cohorts)
studies <- studies[grepl(c(arguments[-1], "")[1], names(studies))]
quietly <- \(code) suppressMessages(suppressWarnings(code))

# Limits x effects x replicates. Every method sees the same data sets.
run_method <- function(study, share, limits_of, ...) {
  runs <- parallel::mclapply(seq_len(ceiling(replicates * share)), function(replicate) {
    set.seed(replicate)
    data <- if (is.null(study$cohort)) draw_data(study) else resample(study)
    quietly(limits_of(study, data, ...))
  }, mc.cores = as.integer(Sys.getenv("MC_CORES", "2")))
  failed <- Find(\(run) inherits(run, "try-error"), runs)
  if (!is.null(failed)) stop(failed)
  if (!is.null(runs[[1]])) simplify2array(runs)
}

coverage <- function(limits, truth) {
  if (is.null(limits)) NA else rowMeans(limits[1, , ] < truth & truth < limits[2, , ])
}

cat(sprintf("%-34s %7s %7s %7s %7s %7s\n", "", "default", "linear", "mediate", "mean", "width"))
for (name in names(studies)) {
  study <- studies[[name]]
  set.seed(0)
  is_real <- !is.null(study$cohort)
  truth <- if (is_real) quietly(cohort_values(study)) else true_values(study)
  plain_truth <- if (is_real) quietly(cohort_values(study, model = "linear")) else truth
  ours <- run_method(study, 1, fitted_limits)
  linear <- run_method(study, 1 / 2, fitted_limits, model = "linear")
  peer <- run_method(study, 1 / 5, peer_limits)
  width <- \(limits) mean(apply(limits[, , seq_len(dim(linear)[3])], 2:3, diff))
  cat(sprintf(
    "%-34s %7.3f %7.2f %7.2f %7.3f %7.2f\n", name, min(coverage(ours, truth)),
    min(coverage(linear, plain_truth)), min(coverage(peer, plain_truth)),
    mean(coverage(ours, truth)), width(ours) / width(linear)
  ))
}
