# Saves a small fit of each kind, with what it gives, for the tests of every later version to read.
# Run it once for each new format, and never again for a format that has been released.

library(throughline)
source("tests/testthat/helper-fixtures.R")

dental <- dental_simulated[1:80, ]
people <- heterogeneous_simulated[1:80, ]
short <- list(chains = 2, iter = 40, seed = 1)
forest <- function(method) {
  hmbart(
    people, c("age", "sex"), "therapy", "coping", "wellbeing",
    num_trees = 5, n_burn_in = 20, n_after_burn_in = 20, chains = 2, method = method
  )
}
fits <- suppressWarnings(list(
  ordered = rlang::exec(
    bayes_med_ordered, dental, "ses", c("ohi", "visit"), "dmftd", "SEX",
    dmftd ~ ses + splines::ns(ohi, 2) + visit + SEX, !!!short
  ),
  dag = rlang::exec(
    dag_bayes_logit, dental, "dag { SEX -> { ses ohi dmftd }  ses -> ohi -> dmftd  ses -> dmftd }",
    "ses", "dmftd", "direct", !!!short
  ),
  pooled = rlang::exec(
    bayes_med_ordered, list(dental, transform(dental, ohi = rev(ohi))), "ses", "ohi", "dmftd",
    !!!short
  ),
  paper = forest("paper"),
  structured = forest("structured")
))

file <- sprintf("tests/testthat/fixtures/format-%d.rds", fits[[1]]$format)
dir.create(dirname(file), showWarnings = FALSE)
saved <- lapply(fits, function(fit) list(fit = fit, results = fixture_results(fit)))
saveRDS(saved, file, compress = "xz")
