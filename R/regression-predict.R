# What one regression of a fit says of single rows.

#' @export
pointwise.throughline_regression <- function(fit, quantity, response, data, draws, seed = 0) {
  model <- fit$models[[response]]
  if (quantity != "mean") {
    model <- predictive_model(model, fit$variables)
  }
  values <- pointwise_core(fit, model, quantity, data, draws, seed)
  if (is_ordinal(model) && quantity == "draw") {
    values[] <- model$family$scores[values + 1]
  }
  if (!is_gaussian(model)) {
    values
  } else if (quantity == "log_lik") {
    values - log(model$scale)
  } else {
    model$centre + model$scale * values
  }
}

pointwise_core <- function(fit, model, quantity, data, draws, seed = 0, prob = NULL) {
  design <- core_design(model, fit, data)
  if (quantity == "log_lik") {
    check_possible(model, design$response, "`newdata`")
  }
  input <- list(
    family = model$family, draws = core_draws(model, draws), design = design, quantity = quantity,
    prob = prob
  )
  run_core("pointwise", input, seed, label = "Predicting")
}

check_possible <- function(model, codes, source) {
  values <- family_traits(model)$values
  possible <- switch(values,
    numbers = TRUE,
    times = codes > 0,
    binary = codes %in% 0:1,
    levels = ,
    counts = !is.na(codes) & codes >= 0 & codes == round(codes),
    stop_unknown(values)
  )
  if (!all(possible)) {
    stop_input(
      "{source} has a value of {.var {model$response}} that its {family_traits(model)$label} model
       cannot give."
    )
  }
}

#' @export
model_inputs.throughline_regression <- function(fit, response) {
  model <- fit$models[[response]]
  uses <- unlist(lapply(model$design$pieces, `[[`, "uses"), use.names = FALSE)
  unique(c(uses, if (isTRUE(model$family$by_arm)) fit$variables$exposure))
}

#' @export
observed_values.throughline_regression <- function(fit, response) {
  model <- fit$models[[response]]
  codes <- response_codes(model, fit$sample)
  if (is_ordinal(model)) model$family$scores[codes + 1] else codes
}

#' @export
response_summaries.throughline_regression <- function(fit, response, data, prob) {
  model <- fit$models[[response]]
  figures <- pointwise_core(fit, model, "mean", data, TRUE, prob = prob)
  figures <- t(model$scale * figures + model$centre * c(1, 0, 1, 1))
  colnames(figures) <- c("estimate", "sd", "lower", "upper")
  as.data.frame(figures)
}
