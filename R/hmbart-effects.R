# The forests of either method, set out for the g-computation.

#' @export
check_models.throughline_hmbart <- function(fit) {
  is_scale <- function(role) {
    scale <- fit$scales[[role]]
    is.list(scale) && all(vapply(scale[c("levels", "centre", "sd")], is_number, NA))
  }
  intact <- is.list(fit$scales) && all(vapply(model_roles, is_scale, NA)) &&
    identical(nrow(fit$effects), nrow(fit$sample$data))
  if (!intact) {
    stop_damaged("scales or effects")
  }
}

run_on_people <- function(task, fit, data, ...) {
  input <- list(model = fit$model, people = code_people(fit, data), ...)
  run_core(task, input, cores = fit$cores, label = "Predicting")
}

#' @export
core_chain.throughline_hmbart <- function(fit, data, contrast, at) {
  fit$contrast <- contrast
  mediator <- fit$variables$mediators
  code <- if (!is.null(at)) {
    as_codes(fit$sample, mediator, replace(fit$sample$data[[mediator]][1], 1, at))
  }
  origins <- lapply(c("mediator", "outcome"), function(role) {
    scale <- fit$scales[[role]]
    list(values = if (!is.null(scale$trend)) people_trend(fit, role, data) / scale$sd)
  })
  outcome <- fit$scales$outcome
  limits <- if (outcome$levels == 2) c(0, 1) else c(-Inf, Inf)
  list(
    kind = "forests", model = fit$model, people = code_people(fit, data),
    centre = outcome$centre, scale = outcome$sd, lowest = limits[1], highest = limits[2],
    tolerance = 3e-5, budget = Inf, origins = origins,
    fixed = (code - fit$scales$mediator$centre) / fit$scales$mediator$sd
  )
}

# They are shrunk if the fit's were.
#' @export
person_effects.throughline_hmbart <- function(fit, data, effects, prob) {
  inputs <- effect_inputs(fit)
  if (prob == 0.95 && nrow(data) == nrow(fit$effects) &&
        identical(as.list(data[inputs]), as.list(fit$sample$data[inputs]))) {
    return(fit$effects[limit_names(effects)])
  }
  clusters <- if (!is.null(fit$shrinkage)) {
    known <- code_people(fit, fit$sample$data)$x
    nearest_clusters(known, code_people(fit, data)$x, fit$shrinkage$clusters)
  }
  summaries <- summarise_people(fit, effect_choices(fit), prob, data = data)$effects
  shrink(summaries, fit$shrinkage, clusters)[limit_names(effects)]
}
