# `hmbart(method = "paper")`: the model of Liu, Qin, Talisa and Wang, with bartMachine's priors.

# Of 500 sweeps in a row, an average effect often has under 100 effective draws. A sweep costs far
# less than a kept draw does in the nested intervals, so one sweep in this many is kept.
paper_thin <- 10

paper_tuning <- list(k = 2, nu = 3, q = 0.9, alpha = 0.95, beta = 2)

fit_paper <- function(people, settings) {
  tuning <- lapply(settings$tuning, with_defaults, paper_tuning)
  input <- c(
    list(people = people, tuning = tuning, thin = paper_thin),
    settings[c("chains", "warmup", "draws")]
  )
  run_core("paper_fit", input, settings$seed, settings$cores, "Sampling")
}

#' @export
model_sentences.throughline_hmbart_paper <- function(fit) {
  priors <- prior_table(fit)
  by_model <- tapply(priors$prior, in_order(priors$model), paste, collapse = "; ")
  c(
    paste(
      "Following Liu, Qin, Talisa and Wang, we fitted Bayesian additive regression trees",
      "(Chipman et al. 2010) to the exposure, the mediator and the outcome in turn, with a probit",
      "link for a binary variable.",
      "The propensity score entered the last two models, and the mediator's expected value under",
      "each exposure entered the last. After warm-up, one sweep in", paper_thin, "was kept."
    ),
    paste0("The priors for ", names(by_model), " were: ", by_model, "."),
    paste(
      "Intervals for individuals come from nested draws of the mediator and the outcome, which",
      "include the mediator's error. For average effects that error was integrated out."
    )
  )
}

#' @export
prior_table.throughline_hmbart_paper <- function(fit) {
  tables <- lapply(model_roles, function(role) {
    tuning <- lapply(with_defaults(fit$tuning[[role]], paper_tuning), format_plain)
    is_probit <- fit$scales[[role]]$levels == 2
    ends <- if (is_probit) "-3 and 3" else "the ends of the data's range"
    priors <- c(
      trees = sprintf(
        "%s trees, each splitting at depth d with probability %s (1 + d)^-%s",
        tuning$num_trees, tuning$alpha, tuning$beta
      ),
      leaves = sprintf("normal leaves, with %s at %s SDs of the forest", ends, tuning$k),
      sigma = if (!is_probit) {
        sprintf(
          "inverse chi-squared error variance (%s df), below a linear model's with probability %s",
          tuning$nu, tuning$q
        )
      }
    )
    model <- role_columns(fit$variables)[[role]]
    data.frame(model = model, parameter = names(priors), prior = unname(priors))
  })
  do.call(rbind, tables)
}

#' @export
is_published.throughline_hmbart_paper <- function(fit) {
  TRUE
}
