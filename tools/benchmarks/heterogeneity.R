# The tools that read an hmbart() fit, each against the fit's own time or two seconds. Plots are
# drawn. Set THROUGHLINE_ROWS to choose the sizes, as in "200 10000 100000".

source("tools/benchmarks/timing.R")

grDevices::pdf(NULL)
print(ggplot2::ggplot() + patchwork::plot_spacer()) # Loading them is not timed.
at <- data.frame(V1 = -2:2, V2 = 0)
tools <- list(
  summary = summary, shap_values = shap_values, shapplot = shapplot, treeplot = treeplot,
  subgroupplot = subgroupplot, subgroup_effects = subgroup_effects,
  dependentplot = \(fit) dependentplot(fit, "V1"),
  moderationpredict = \(fit) moderationpredict(fit, names(at), at, names(at), at),
  project_effects = project_effects, find_moderators = find_moderators,
  "plot of people" = \(fit) print(plot(fit, "people"))
)

set.seed(1)
for (rows in scan(text = Sys.getenv("THROUGHLINE_ROWS", "200 10000"), quiet = TRUE)) {
  for (width in c(5, 50)) {
    data <- as.data.frame(matrix(rnorm(rows * width), rows))
    x <- names(data)
    data$t <- rbinom(rows, 1, plogis(data$V1))
    data$m <- (1 + 0.5 * data$V2) * data$t + data$V1 + rnorm(rows)
    data$y <- (data$V1 > 0) * data$t + (0.5 + 0.3 * sin(data$V3)) * data$m + data$V2 + rnorm(rows)
    for (method in c("structured", "paper")) {
      fitting <- system.time(
        fit <- suppressWarnings(hmbart(data, x, "t", "m", "y", method = method))
      )[["user.self"]]
      for (name in names(tools)) {
        job <- sprintf("%s, %g x %d: %s (s)", method, rows, width, name)
        report(job, cpu_time(tools[[name]](fit), 1), max(fitting, 2), 1)
      }
    }
  }
}
