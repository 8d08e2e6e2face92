# Rscript tools/acic-study.R [STUDY...]: the default hmbart() beside dbarts, on studies from the
# 2016 Atlantic Causal Inference Conference. It reads acic2016.rds from THROUGHLINE_DATA:
#
# covariates  a data frame of 4,802 births
# studies     a list, each with the exposure `z`, the outcome `y`, each person's true `effect`, and
#             the `entrants`' estimates of the average effect in the exposed
#
# The studies have no mediator, so noise stands in for one, and the total effect is scored. Errors
# are among the exposed, in SDs of the outcome.

library(throughline)
options(cli.progress_show_after = Inf, width = 120)
path <- file.path(Sys.getenv("THROUGHLINE_DATA"), "acic2016.rds")
if (!file.exists(path)) {
  stop("Set THROUGHLINE_DATA to a folder that holds acic2016.rds.", call. = FALSE)
}
competition <- readRDS(path)
births <- competition$covariates
chosen <- as.integer(commandArgs(trailingOnly = TRUE))
if (length(chosen) == 0) {
  chosen <- seq_along(competition$studies)
}

timed <- function(code) {
  seconds <- system.time(value <- suppressMessages(suppressWarnings(code)))
  list(value = value, seconds = seconds[["user.self"]] + seconds[["sys.self"]])
}

# One chain of 200 trees, given a propensity score from a shorter one.
dbarts_effects <- function(study) {
  x <- dbarts::makeModelMatrixFromDataFrame(births)
  quiet_bart <- function(...) dbarts::bart(..., verbose = FALSE)
  latent <- quiet_bart(x, study$z, ntree = 50, nskip = 200, ndpost = 200)$yhat.train
  x <- cbind(x, propensity = colMeans(pnorm(latent)), z = study$z)
  untreated <- x[study$z == 1, ]
  untreated[, "z"] <- 0
  fit <- quiet_bart(x, study$y, untreated, nskip = 500, ndpost = 500)
  fit$yhat.train.mean[study$z == 1] - fit$yhat.test.mean
}

score <- function(number) {
  study <- competition$studies[[number]]
  set.seed(1)
  data <- data.frame(births, z = study$z, noise = rnorm(nrow(births)), y = study$y)
  ours <- timed(hmbart(data, names(births), "z", "noise", "y", cores = 1))
  peer <- timed(dbarts_effects(study))
  truth <- study$effect[study$z == 1]
  people <- ours$value$h_effects[study$z == 1, ]
  rmse <- function(estimates) sqrt(mean((estimates - truth)^2)) / sd(study$y)
  row <- data.frame(
    study = number, rmse = rmse(people$TE), ratio = rmse(people$TE) / rmse(peer$value),
    coverage = mean(people$TE.l <= truth & truth <= people$TE.u),
    rhat = max(mediation_effects(ours$value)$rhat), seconds = ours$seconds,
    time_ratio = ours$seconds / peer$seconds, error = mean(people$TE - truth) / sd(study$y)
  )
  row$entrants <- t(study$entrants - mean(truth)) / sd(study$y)
  row
}

summarise_scores <- function(scores) {
  c(
    studies = nrow(scores), rmse_over_dbarts = exp(mean(log(scores$ratio))),
    worst = max(scores$ratio), coverage = mean(scores$coverage),
    converged = mean(scores$rhat < 1.05), time_over_dbarts = mean(scores$time_ratio),
    rmse_of_average = sqrt(mean(scores$error^2)),
    best_entrant = min(sqrt(colMeans(scores$entrants^2)), na.rm = TRUE)
  )
}

scores <- do.call(rbind, lapply(chosen, score))
print(round(scores[names(scores) != "entrants"], 3), row.names = FALSE)
# Only the odd studies played a part in choosing the default's model and sampler.
groups <- c(split(scores, ifelse(chosen %% 2 == 1, "tuned_on", "held_out")), list(all = scores))
print(round(vapply(groups, summarise_scores, numeric(8)), 4))
