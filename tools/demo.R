# The work of tools/demo: one analysis with each of the three fitting functions.
library(throughline)
options(warn = 1)
folder <- commandArgs(trailingOnly = TRUE)

# Heads an analysis, and returns its real data if they can be found and else the simulated.
begin <- function(title, name, simulated) {
  real <- tryCatch(example_data(name), throughline_error_data = function(error) NULL)
  source <- if (is.null(real)) "SIMULATED data (?example_data finds the real)" else "the real data"
  cat("\n", strrep("=", 80), "\n", title, "\nUsing ", source, "\n\n", sep = "")
  if (is.null(real)) simulated else real
}

save_plot <- function(name, plot) {
  ggplot2::ggsave(file.path(folder, paste0(name, ".png")), plot, width = 8, height = 5, dpi = 120)
}

# The printout of a fit lists its doubts, so their warnings would say everything twice.
show <- function(fit) {
  print(suppressWarnings(fit, classes = "throughline_warning"))
}

dental <- begin("1. How does low social status lead to caries?", "dental", dental_simulated)
fit <- show(bayes_med_ordered(
  dental, "ses", c("visit", "ohi"), "dmftd", covariates = c("nbw", "SEX", "race"), seed = 1
))
save_plot("1-effects", plot(fit))
save_plot("1-paths", plot(fit, "diagram"))

people <- begin("2. Who gains from a programme, and how?", "jobs", heterogeneous_simulated)
fit <- show(if (identical(people, heterogeneous_simulated)) {
  hmbart(people, c("age", "sex", "severity", "support", "income"), "therapy", "coping", "wellbeing")
} else {
  hmbart(people, c("depress1", "econ_hard", "sex", "age", "educ"), "treat", "job_seek", "depress2")
})
save_plot("2-effects", plot(fit))
save_plot("2-people", plot(fit, "people"))

glow <- begin("3. Does weight change the risk of a fracture?", "glow500", glow_simulated)
dag <- "dag {
  age -> { height weight priorfrac fracture }
  height -> { weight fracture }
  { weight priorfrac momfrac } -> fracture
}"
fit <- show(dag_bayes_logit(glow, dag, "weight", "fracture", seed = 1))
save_plot("3-dag", plot(fit, "dag"))
save_plot("3-dose-response", plot(fit, "dose_response"))

cat("\nThe plots are in ", folder, "\n", sep = "")
