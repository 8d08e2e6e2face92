# A chain of regressions in words and tables.

#' @export
describe_model.throughline_regression <- function(fit) {
  models <- vapply(fit$models, function(model) {
    paste0(deparse1(model$formula), "  [", family_words(model, fit), "]")
  }, "", USE.NAMES = FALSE)
  c(
    "Bayesian mediation analysis", gsub(" +", " ", models), adaptive_lines(fit),
    if (fit$sampler$prior_only) "These are draws from the prior alone: they ignore the outcomes."
  )
}

adaptive_lines <- function(fit) {
  if (!is_adaptive(fit)) {
    return(NULL)
  }
  adapting <- names(adapting_models(fit))
  c(
    if (length(adapting) > 0) {
      paste0(
        "Curves and products, shrunk towards zero, were allowed for ", and_list(adapting), ". ",
        found_words(fit, 4)
      )
    },
    "Intervals are calibrated by the sandwich variance, so they do not assume the errors."
  )
}

# What the data asked for, with at `most` so many terms of a model.
found_words <- function(fit, most = Inf) {
  found <- Filter(length, lapply(adapting_models(fit), function(model) names(clear_terms(model))))
  if (length(found) == 0) {
    return("The data clearly asked for none.")
  }
  listed <- vapply(found, function(terms) {
    more <- if (length(terms) > most) paste(length(terms) - most, "more")
    and_list(c(terms[seq_len(min(most, length(terms)))], more))
  }, "")
  listed <- paste0(listed, " (for ", names(found), ")", collapse = "; ")
  paste0("The data clearly asked for ", listed, ".")
}

adaptive_sentences <- function(fit) {
  if (!is_adaptive(fit)) {
    return(NULL)
  }
  adapting <- names(adapting_models(fit))
  shaped <- names(Filter(function(model) !is.null(model[["errors"]]$draws), fit$models))
  spread <- names(Filter(function(model) !is.null(model[["overdispersion"]]), fit$models))
  c(
    if (length(adapting) > 0) {
      c(
        paste(
          "The", if (length(adapting) > 1) "models" else "model", "of", and_list(adapting),
          "could also hold smooth curves in each number, and products among the predictors, under",
          "spike-and-slab priors that were fitted by expectation propagation."
        ),
        found_words(fit)
      )
    },
    paste(
      "Each model's posterior was calibrated to its sandwich covariance, so that the",
      "intervals allow for unequal variances and overdispersion."
    ),
    if (length(shaped) > 0) {
      paste0("The errors of ", and_list(shaped), " took their spread and shape from the data.")
    },
    if (length(spread) > 0) {
      paste0("The counts of ", and_list(spread), " were given the overdispersion of the residuals.")
    }
  )
}

family_words <- function(model, fit) {
  traits <- family_traits(model)
  event <- if (traits$values == "binary") fit$sample$levels[[model$response]][2]
  paste0(
    traits$label, if (!is.null(event)) paste(", event:", event),
    if (isTRUE(model$family$by_arm)) ", random slope"
  )
}

#' @export
summary_sections.throughline_regression <- function(fit, prob) {
  tables <- lapply(names(fit$models), function(response) {
    draws <- model_parameters(fit, response)
    figures <- summarise_for_fit(fit, draws, prob)
    cbind(term = colnames(draws), figures[c("estimate", "lower", "upper", "rhat", "ess")])
  })
  labels <- vapply(fit$models, family_words, "", fit)
  names(tables) <- sprintf("Model of %s (%s), in the data's units", names(fit$models), labels)
  c(
    survival_section(fit, prob), NextMethod(), tables,
    if (is_adaptive(fit)) list("Curves, products and errors" = adaptive_sentences(fit)),
    list("G-computation" = gformula_words(fit))
  )
}

gformula_words <- function(fit) {
  if (fit$simulation_error == 0) {
    return("Potential outcomes were computed exactly, by closed forms, sums or quadrature.")
  }
  sprintf(
    "Potential outcomes were simulated, with an error of at most %.1f%% of a posterior SD.",
    100 * fit$simulation_error
  )
}

#' @export
describe_methods.throughline_regression <- function(fit) {
  models <- vapply(fit$models, function(model) {
    terms <- unique(model$design$terms[-1])
    offsets <- vapply(model$design$offsets, offset_words, "", model$design)
    paste0(
      model$response, " by ", family_traits(model)$label, " regression on ",
      if (length(terms) > 0) and_list(terms) else "an intercept",
      if (length(offsets) > 0) paste(", with the offset", paste(offsets, collapse = " + "))
    )
  }, "")
  by_gibbs <- vapply(fit$models, is_gaussian, NA)
  samplers <- c("Gibbs sampling", "the No-U-Turn sampler (Hoffman and Gelman 2014)")
  samplers <- samplers[c(any(by_gibbs), !all(by_gibbs))]
  c(
    paste0("We modelled ", paste(models, collapse = "; "), "."),
    link_words(fit), prior_words(fit),
    paste0("Draws came from ", paste(samplers, collapse = " and "), "."), adaptive_sentences(fit),
    gformula_words(fit)
  )
}

offset_words <- function(offset, design) {
  pieces <- vapply(design$factors[offset], `[[`, "", "piece")
  paste(sub("^(stats::)?offset[(](.*)[)]$", "\\2", pieces), collapse = " * ")
}

# Not one that is only in an offset, or that the formulas leave out.
#' @export
adjusted_covariates.throughline_regression <- function(fit) {
  used <- lapply(fit$models, function(model) list(column_uses(model$design), model$aliased))
  setdiff(intersect(covariate_names(fit), unlist(used)), fit[["adjustment"]]$mediators)
}

link_words <- function(fit) {
  if (length(fit$models) == 3) {
    paste(
      "The two potential values of", names(fit$models)[1], "were linked by",
      if (isTRUE(fit$models[[1]]$family$by_arm)) {
        "a random intercept and a random slope for the exposure (Gao and Albert 2019)."
      } else {
        "a Gaussian copula."
      }
    )
  }
}

prior_words <- function(fit) {
  table <- prior_summary(fit)
  table <- table[table$prior != shrinking_prior, ]
  is_default <- table$units == "centred"
  given <- table[!is_default, ]
  groups <- split(given, factor(given$prior, unique(given$prior)))
  listed <- vapply(groups, function(group) {
    terms <- paste0(group$term, " (", group$model, ")")
    terms <- if (length(terms) > 4) paste(length(terms), "parameters") else terms
    paste(group$prior[1], if (endsWith(group$prior[1], "square")) "of" else "for", and_list(terms))
  }, "")
  c(
    if (nrow(given) > 0) {
      paste0(
        "Priors were ", paste(listed, collapse = "; "),
        if (any(given$units == "standardized")) ", with continuous variables standardised", "."
      )
    },
    if (any(is_default)) {
      paste0(
        if (nrow(given) > 0) "Other priors" else "Priors", " were weakly informative: with the ",
        "variables centred and scaled, ", default_prior_words(table[is_default, ]), "."
      )
    }
  )
}

# `table` holds rows of `prior_summary()`.
default_prior_words <- function(table) {
  is_normal <- startsWith(table$prior, "normal")
  others <- table[!is_normal, ]
  words <- c(
    if (any(is_normal)) paste("normal with SD", default_coefficient_sd, "for coefficients"),
    sprintf("%s for the %s of %s", others$prior, scale_term_words(others$term), others$model)
  )
  paste(words, collapse = "; ")
}

scale_term_words <- function(terms) {
  words <- c(
    sigma = "residual SD", gap = "gaps between the cutpoints",
    "random effects" = "covariance of the random effects"
  )
  ifelse(terms %in% names(words), words[terms], terms)
}
