# Each person's effects, from a fit of any kind.

# A regression's draws are nearly independent, so with many people this many of them are enough.
fewest_person_draws <- 1000

# The columns that a person's effects depend on.
effect_inputs <- function(fit) {
  c(covariate_names(fit), if (fit$contrast$kind == "shift") fit$variables$exposure)
}

effect_choices <- function(fit, type = "all") {
  fit[["effect_name"]] %||% effect_table(n_mediators(fit), type)$effect
}

limit_names <- function(effects) {
  paste0(rep(effects, each = 3), c("", ".l", ".u"))
}

# A data frame with a row for each row of `data`, and each effect's estimate and limits, from a
# completed fit. `data` is cleaned as `fit$sample$data` is, and has the `effect_inputs()`.
person_effects <- function(fit, data, effects, prob) {
  UseMethod("person_effects")
}

#' @export
person_effects.throughline_fit <- function(fit, data, effects, prob) {
  draws <- evenly_spread(all_draws(fit), max(fewest_person_draws, 4e6 %/% nrow(data)))
  limits_frame(summarise_people(fit, effects, prob, data = data, draws = draws)$effects)
}

# From the `effects` of `summarise_people()`.
limits_frame <- function(effects) {
  figures <- lapply(effects, function(own) own[, c("estimate", "lower", "upper"), drop = FALSE])
  stats::setNames(as.data.frame(do.call(cbind, figures)), limit_names(names(effects)))
}

# HMBART's `p_effects`.
spread_between_people <- function(effects) {
  figures <- lapply(effects[c("TE", "NDE", "NIE")], function(estimates) {
    c(mean(estimates), stats::quantile(estimates, c(0.025, 0.975), names = FALSE))
  })
  stats::setNames(as.list(unlist(figures)), limit_names(names(figures)))
}

# Each subclass gives a data frame with a row for each row of `data`: the `estimate`, `sd`, `lower`
# and `upper` limit of the response's mean.
response_summaries <- function(fit, response, data, prob) {
  UseMethod("response_summaries")
}

#' Each person's effects, or expected outcome
#'
#' With `type = "effects"`, the effects that a fit expects for people with given covariates. With
#' `type = "response"`, each row's expected outcome given its own exposure, mediators and
#' covariates: a risk for a two-valued outcome, and for a survival time the fit's measure at its
#' horizon.
#'
#' A regression's effects differ between people only through its terms and its link. If the
#' estimates of an [hmbart()] fit were shrunk, a new person's are shrunk within the cluster of the
#' most similar person who was analysed.
#'
#' @param object A fit.
#' @param newdata A data frame of other people; by default, the data that were fitted. Effects need
#'   the covariates, and the exposure too if the contrast shifts each person's own.
#' @param response For `type = "response"`: the outcome, by default, or a mediator.
#' @param prob The probability in each credible interval.
#' @param ... Must be empty.
#' @param type `"effects"`, the default for [hmbart()], or `"response"`, the default for
#'   regressions.
#' @return A data frame with a row for each row of the data, missing where a needed value is.
#'
#'   Effects are differences, in columns named as [mediation_effects()] names them, each with its
#'   limits in `.l` and `.u`. With one mediator they are `TE`, its parts `NDE` and `NIE`, and its
#'   other split into `TDE` and `PIE`. With more, they are `TE` and the `"paths"`.
#'
#'   A response has the columns `estimate`, `sd`, `lower` and `upper`. [posterior_predict()]
#'   simulates new values.
#' @family reading a fit
#' @examples
#' fit <- bayes_med_ordered(
#'   dental_simulated, "ses", "ohi", "dmftd", "SEX", iter = 1000, seed = 1
#' )
#' predict(fit, data.frame(SEX = 0:1), type = "effects")
#' predict(fit, data.frame(ses = 0:1, ohi = 1, SEX = 0))
#'
#' forests <- hmbart(
#'   heterogeneous_simulated[1:300, ], c("age", "support"), "therapy", "coping", "wellbeing"
#' )
#' predict(forests, data.frame(age = c(30, 60), support = 1))
#' @importFrom stats predict
#' @export
predict.throughline_fit <- function(object, newdata = NULL, response = NULL, prob = 0.95, ...,
                                    type = NULL) {
  check_dots_empty(...)
  fit <- open_fit(object)
  check_prob(prob)
  usual <- if (fitted_by(fit, "throughline_hmbart")) "effects" else "response"
  type <- check_choice(type %||% usual, "type", c("effects", "response"))
  if (type == "effects") {
    if (!is.null(response)) {
      stop_usage("{.arg response} is only for {.code type = \"response\"}.")
    }
    inputs <- effect_inputs(fit)
    effects <- effect_choices(fit, if (n_mediators(fit) == 1) "all" else "paths")
    figures_of <- function(single, data) person_effects(single, data, effects, prob)
  } else {
    response <- resolve_response(fit, response)
    inputs <- model_inputs(any_completed(fit), response)
    figures_of <- function(single, data) response_summaries(single, response, data, prob)
  }
  people <- if (is.null(newdata)) fit$sample else prepare_newdata(fit$sample, newdata, inputs)
  align_rows(people, pool_limits(lapply(completed_fits(fit), function(single) {
    figures_of(single, if (is.null(newdata)) single$sample$data else people$data)
  }), prob))
}

#' @rdname predict.throughline_fit
#' @export
predict.throughline_hmbart <- function(object, newdata = NULL, prob = 0.95, ..., response = NULL,
                                       type = NULL) {
  predict.throughline_fit(object, newdata, response, prob, ..., type = type)
}
