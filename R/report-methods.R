#' The Methods paragraph of a fit
#'
#' Writes what a paper must say of the analysis: the estimand, the rows, the models, priors and
#' sampler, the diagnostics, the assumptions and the software. Edit it to suit, and add why the
#' assumptions are credible in your study. Give it the arguments that you gave to
#' [mediation_effects()]. Any doubts about the fit are listed after the references.
#'
#' @inheritParams mediation_effects
#' @return The paragraph as one string, with the attributes `references` and `doubts`. It prints
#'   wrapped, and in R Markdown as text.
#' @family reporting
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' methods_paragraph(fit, scale = "ratio")
#' @export
methods_paragraph <- function(fit, type = "paths", scale = "difference", prob = 0.95, ...,
                              by = NULL, population = NULL, at = NULL) {
  local_decimal_point()
  fit <- open_fit(fit)
  population <- resolve_population(fit, population)
  effects <- mediation_effects(
    fit, type, scale, prob, ..., by = by, population = population, at = at
  )
  text <- paste(collapse = " ", c(
    question_sentences(fit, type),
    estimand_sentence(fit, type),
    paste0(attr(effects, "heading"), if (population) " by a Bayesian bootstrap (Rubin 1981)", ","),
    paste0(
      if (type == "means") "is" else "are", " reported as ",
      if (isTRUE(fit$sampler$prior_only)) "prior " else "posterior ",
      scale_centre(scale), "s with ", percent(prob), " central credible intervals",
      if (!is.null(by)) paste(", within groups of", resolve_grouping(fit, by)$name), "."
    ),
    describe_methods(fit),
    sampler_sentence(fit),
    diagnostic_sentence(fit, effects),
    assumption_sentences(fit, type, effects),
    sprintf(
      "The analysis used the R package throughline %s, with seed %s.",
      utils::packageVersion("throughline"), fit$sampler$seed
    )
  ))
  cited <- vapply(names(references), grepl, NA, gsub("[(),]", "", text), fixed = TRUE)
  structure(
    text,
    references = sort(unname(references[cited])), doubts = c(fit$doubts, attr(effects, "doubts")),
    class = "throughline_methods"
  )
}

#' @export
print.throughline_methods <- function(x, ...) {
  write_wrapped(x)
  write_heading("References")
  write_wrapped(attr(x, "references"), 2, 4)
  write_doubts(attr(x, "doubts"))
  invisible(x)
}

#' @exportS3Method knitr::knit_print
knit_print.throughline_methods <- function(x, ...) {
  list_of <- function(heading, items) {
    if (length(items) > 0) c("", heading, "", paste("-", escape_markdown(items)))
  }
  knitr::asis_output(paste(collapse = "\n", c(
    "", escape_markdown(c(x)), list_of("References:", attr(x, "references")),
    list_of("Reasons for doubt:", attr(x, "doubts")), ""
  )))
}

# The covariates that some model adjusts for.
adjusted_covariates <- function(fit) {
  UseMethod("adjusted_covariates")
}

#' @export
adjusted_covariates.throughline_fit <- function(fit) {
  covariate_names(fit)
}

question_sentences <- function(fit, type) {
  variables <- fit$variables
  dropped <- fit$sample$n_given - nobs(fit)
  covariates <- adjusted_covariates(any_completed(fit))
  through <- if (type == "controlled") "remains after fixing " else "acts through "
  c(
    paste0(
      "We estimated the effect of ", fit$contrast$label, " on ", variables$outcome,
      if (n_mediators(fit) > 0) paste0(", and how much of it ", through),
      and_list(variables$mediators),
      if (n_mediators(fit) > 1) ", in that causal order",
      if (length(covariates) > 0) paste(", adjusting for", and_list(covariates)), "."
    ),
    paste0(
      "The analysis included ", big_number(nobs(fit)), " observations, taken to be independent",
      if (dropped > 0) paste(", after leaving out", big_number(dropped), "with missing values"), "."
    )
  )
}

estimand_sentence <- function(fit, type) {
  count <- n_mediators(fit)
  if (type == "means") {
    return("The estimands were the mean potential outcomes.")
  }
  if (type == "controlled" || identical(fit[["effect_name"]], "CDE")) {
    return("The estimand was the controlled direct effect (Robins and Greenland 1992).")
  }
  if (count == 0) {
    return("The estimand was the total effect.")
  }
  parts <- switch(type,
    four_way = "a controlled direct effect, reference and mediated interaction, and a pure indirect
                effect (VanderWeele 2014)",
    interventional = "interventional direct and indirect effects (Vansteelandt and Daniel 2017)",
    paths = ,
    all = ,
    decompositions = ,
    average = c(
      "natural direct and indirect effects (Robins and Greenland 1992; Pearl 2001)",
      "a natural direct effect and the effects through each mediator alone and through both
       (Daniel et al. 2015)",
      "a natural direct effect and, for each mediator, the effect along all paths whose first step
       goes to it (Daniel et al. 2015)"
    )[min(count, 3)],
    stop_unknown(type)
  )
  order <- if (type == "average") {
    ", each averaged over all orders of decomposition"
  } else if (type == "paths") {
    paste0(", as ", and_list(effect_table(count)$effect[-1]))
  }
  paste0("The total effect was split into ", gsub("\\s+", " ", parts), order, ".")
}

sampler_sentence <- function(fit) {
  sampler <- any_completed(fit)$sampler
  paste0(
    "We ran ", if (sampler$chains == 1) "one chain" else paste(sampler$chains, "chains"), " of ",
    big_number(sampler$draws), " draws after ", big_number(sampler$warmup), " warm-up iterations",
    if (n_completed(fit) > 1) " for each imputation",
    if (isTRUE(sampler$prior_only)) ", from the prior alone", "."
  )
}

diagnostic_sentence <- function(fit, effects) {
  if (all(is.na(effects$ess))) {
    return("The convergence of the chains could not be judged.")
  }
  paste0(
    "Over the reported effects, the largest rank-normalised split R-hat",
    if (n_completed(fit) > 1) " within an imputation",
    sprintf(" was %.3f", max(effects$rhat, na.rm = TRUE)),
    " and the smallest bulk effective sample size was ",
    big_number(floor(min(effects$ess, na.rm = TRUE))), " (Vehtari et al. 2021)."
  )
}

assumption_sentences <- function(fit, type, effects) {
  controlled <- type == "controlled" || identical(fit[["effect_name"]], "CDE")
  natural <- n_mediators(fit) > 0 && !controlled
  pairs <- c(
    "exposure and outcome",
    if (natural) "exposure and mediator",
    if (natural || controlled) "mediator and outcome",
    if (n_mediators(fit) > 1 && type != "interventional") "one mediator and another"
  )
  c(
    paste0(
      "A causal reading assumes consistency, positivity, no interference between people, correct ",
      "models, and no unmeasured confounding ", and_list(paste("of", pairs)), "."
    ),
    if (n_mediators(fit) > 0) {
      "It also assumes that the exposure affects no other confounder of a mediator and the outcome."
    },
    if (natural && type != "interventional") {
      paste(
        "Natural effects further need the potential values of the mediators and the outcome to be",
        "independent across exposures, given the covariates, which no experiment can test."
      )
    },
    if (is_survival_fit(fit)) {
      "Censoring is assumed independent of the event time, given the outcome model's variables."
    },
    if (any(effects[["cross_world"]])) {
      paste0(
        "The correlation between a person's values of ", fit$variables$mediators[1], " with and ",
        "without the exposure is not identified, so ",
        and_list(unique(effects$effect[effects$cross_world])), " average over its prior."
      )
    }
  )
}

# Named as the text cites them, without brackets or commas.
references <- c(
  "Chipman et al. 2010" = paste(
    "Chipman HA, George EI, McCulloch RE (2010). BART: Bayesian additive regression trees.",
    "Annals of Applied Statistics 4, 266-298."
  ),
  "Daniel et al. 2015" = paste(
    "Daniel RM, De Stavola BL, Cousens SN, Vansteelandt S (2015). Causal mediation analysis with",
    "multiple mediators. Biometrics 71, 1-14."
  ),
  "Gao and Albert 2019" = paste(
    "Gao T, Albert JM (2019). Bayesian causal mediation analysis with multiple ordered mediators.",
    "Statistical Modelling 19, 634-652."
  ),
  "Hoffman and Gelman 2014" = paste(
    "Hoffman MD, Gelman A (2014). The No-U-Turn sampler: adaptively setting path lengths in",
    "Hamiltonian Monte Carlo. Journal of Machine Learning Research 15, 1593-1623."
  ),
  "Linero and Yang 2018" = paste(
    "Linero AR, Yang Y (2018). Bayesian regression tree ensembles that adapt to smoothness and",
    "sparsity. Journal of the Royal Statistical Society B 80, 1087-1110."
  ),
  "Liu Qin Talisa and Wang" = paste(
    "Liu C, Qin X, Talisa VB, Wang J. Heterogeneous causal mediation analysis using Bayesian",
    "additive regression trees. Biometrics."
  ),
  "Pearl 2001" = paste(
    "Pearl J (2001). Direct and indirect effects. Proceedings of the 17th Conference on",
    "Uncertainty in Artificial Intelligence, 411-420."
  ),
  "Robins and Greenland 1992" = paste(
    "Robins JM, Greenland S (1992). Identifiability and exchangeability for direct and indirect",
    "effects. Epidemiology 3, 143-155."
  ),
  "Rubin 1981" = "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9, 130-134.",
  "VanderWeele 2014" = paste(
    "VanderWeele TJ (2014). A unification of mediation and interaction: a 4-way decomposition.",
    "Epidemiology 25, 749-761."
  ),
  "Vansteelandt and Daniel 2017" = paste(
    "Vansteelandt S, Daniel RM (2017). Interventional effects for mediation analysis with multiple",
    "mediators. Epidemiology 28, 258-265."
  ),
  "Vehtari et al. 2021" = paste(
    "Vehtari A, Gelman A, Simpson D, Carpenter B, B\u00fcrkner P-C (2021). Rank-normalization,",
    "folding, and localization: an improved R-hat for assessing convergence of MCMC. Bayesian",
    "Analysis 16, 667-718."
  ),
  "Zhou and Reiter 2010" = paste(
    "Zhou X, Reiter JP (2010). A note on Bayesian inference after multiple imputation. The",
    "American Statistician 64, 159-163."
  )
)
