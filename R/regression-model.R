# One regression of the chain: from its formula to its posterior draws.
#
# response       its variable, which the core sees less `centre` and over `scale`
# formula        for printing; the `design` is what counts
# family         from `new_family()`
# aliased        the terms that were left out as redundant
# typical        the intercepts and scales of the model without predictors
# groups         the cross products of the plain columns and the response: in all rows, or each arm
# least_squares  the `coefficients`, and the residual `sd` in each group
# shrunk         see `R/regression-adaptive.R`
# draws          a column for each draw: coefficients as the design scales them, then the scales
# own_draws      the same before calibration, if there was any: see `R/regression-errors.R` too
# transitions    what NUTS reports of each draw

# `frame` holds the fit's `sample`, `variables` and `contrast`.
specify_model <- function(formula, family, frame) {
  data <- frame$sample$data
  design <- new_design(formula, data, frame$variables$mediators)
  model <- list(
    response = as.character(formula[[2]]), formula = rlang::`f_env<-`(formula, baseenv()),
    family = family, design = design, centre = 0, scale = 1
  )
  codes <- response_codes(model, frame$sample)
  offset <- offset_values(design, if (length(design$offsets) > 0) factor_values(design, data))
  if (is_gaussian(model)) {
    unexplained <- if (is.null(offset)) codes else codes - offset
    model[c("centre", "scale")] <- list(mean(unexplained), stats::sd(unexplained))
    check_residual_variation(model, model$scale > 0)
  }
  if (!is_gaussian(model) && any(abs(offset %||% 0) > 50)) {
    stop_formula("The offset for {.var {model$response}} exceeds 50. It should be a log.")
  }
  model <- without_aliased(model, frame)
  exposure <- if (is.null(offset) || is_gaussian(model)) 1 else mean(exp(offset))
  model$typical <- family_traits(model)$typical(core_response(model, frame, data), exposure)
  if (is_gaussian(model)) {
    check_error_variances(model)
  }
  model
}

# Whether each of two arms has errors of its own.
has_arms <- function(model, frame) {
  exposure <- frame$variables$exposure
  is_learned <- identical(frame[["model"]], "adaptive") && is_gaussian(model) &&
    !is.null(frame$sample$levels[[exposure]]) && length(columns_of(model$design, exposure)) > 0
  is_learned || isTRUE(model$family$by_arm)
}

core_response <- function(model, frame, data) {
  column <- data[[model$response]]
  codes <- response_codes(model, frame$sample, column)
  flag <- if (is_survival(column)) {
    survival_events(column)
  } else if (has_arms(model, frame)) {
    as.double(data[[frame$variables$exposure]] == frame$contrast$exposed)
  }
  list(response = (codes - model$centre) / model$scale, flag = flag)
}

# The rows of `data` as the core reads them, with the response if `data` has it.
core_design <- function(model, frame, data) {
  design <- core_columns(model$design, data)
  offset <- offset_values(model$design, lapply(design$factors, `[[`, "values"))
  design$offset <- if (!is.null(offset)) offset / model$scale
  c(design, core_response(model, frame, data))
}

# Covariates come first, so that a cause that they determine is the one found out.
column_order <- function(design, variables) {
  order(holds_any(design, cause_names(variables)), lengths(design$columns))
}

with_least_squares <- function(model, frame) {
  design <- core_design(model, frame, frame$sample$data)
  by_arm <- isTRUE(model$family$by_arm)
  model$groups <- run_core("cross_products", list(design = design, by_arm = by_arm))
  input <- list(
    groups = lapply(model$groups, function(group) list(cross_products = group)),
    order = column_order(model$design, frame$variables) - 1
  )
  fit <- run_core("least_squares", input)
  model$least_squares <- list(
    coefficients = fit$coefficients, sd = sqrt(pmax(fit$variances, 0)),
    redundant = fit$redundant + 1
  )
  model
}

without_aliased <- function(model, frame) {
  model <- with_least_squares(model, frame)
  dropped <- model$least_squares$redundant
  if (length(dropped) == 0) {
    return(model)
  }
  uses <- column_uses(model$design)
  check_identified(model, uses, dropped, cause_names(frame$variables), nrow(frame$sample$data))
  is_repeat <- vapply(dropped, repeats_cause, NA, model, uses, cause_names(frame$variables))
  model$aliased <- uses[dropped[!is_repeat]]
  model$design <- drop_columns(model$design, dropped, frame$sample$data)
  with_least_squares(model, frame)
}

# Whether a cause's other columns give this one, as in `m + ns(m, 3)`. Nothing is then lost.
repeats_cause <- function(column, model, uses, causes) {
  name <- uses[[column]]
  if (length(name) != 1 || !name %in% causes) {
    return(FALSE)
  }
  own <- which(vapply(uses, function(names) all(names == name), NA))
  own <- setdiff(own, model$least_squares$redundant)
  products <- Reduce(`+`, model$groups)
  given <- sum(products[own, column] * solve(products[own, own], products[own, column], tol = 0))
  given > (1 - 1e-8) * products[column, column]
}

check_residual_variation <- function(model, has_variation) {
  if (!has_variation) {
    stop_input(c(
      "{.var {model$response}} is an exact function of its predictors, so it cannot be modelled.",
      i = "Leave out the columns that it was computed from or, if there are few rows, some terms."
    ))
  }
}

# A cause that has no column of its own left has no effect to estimate.
check_identified <- function(model, uses, dropped, causes, n_rows) {
  alone <- function(columns) unlist(Filter(function(names) length(names) == 1, columns))
  lost <- setdiff(intersect(alone(uses[dropped]), causes), alone(uses[-dropped]))
  if (length(lost) > 0) {
    stop_input(c(
      "{.var {lost[1]}} is an exact function of other predictors of {.var {model$response}}, so its
       effect cannot be told from theirs.",
      i = if (length(uses) >= n_rows) {
        "The model has {length(uses)} coefficients and only {n_rows} rows."
      } else {
        "Leave out any column that repeats it, or that it was computed from."
      }
    ))
  }
}

check_error_variances <- function(model) {
  check_residual_variation(model, max(model$least_squares$sd) > 1e-6)
  if (min(model$least_squares$sd) <= 1e-6) {
    stop_input(c(
      "{.var {model$response}} has no variation of its own under one value of the exposure, so it
       cannot have a variance for each.",
      i = "Use one variance, with {.code prior = priors(correlation = c(0, 1))}."
    ))
  }
}

# The coefficients and the scales at which the search for the plain model's posterior starts.
plain_start <- function(model) {
  if (is_gaussian(model)) {
    return(c(model$least_squares$coefficients, max(model$least_squares$sd)))
  }
  parts <- seq_along(predictor_parts(model))
  slopes <- matrix(0, length(model$design$columns) - 1, length(parts))
  c(rbind(model$typical[parts], slopes), model$typical[-parts])
}

predictor_parts <- function(model) {
  model$family$parts %||% family_traits(model)$parts %||% ""
}

n_coefficients <- function(model) {
  length(model$design$columns) * length(predictor_parts(model))
}

# The rows of the draws that hold these columns' coefficients, in one predictor after the other.
coefficient_rows <- function(model, columns = seq_along(plain_design(model$design)$columns)) {
  starts <- length(model$design$columns) * (seq_along(predictor_parts(model)) - 1)
  c(outer(as.double(columns), starts, `+`))
}

# The draws as the core's families read them, without the random effects' own parameters.
core_draws <- function(model, draws) {
  kept <- if (isTRUE(model$family$by_arm)) n_coefficients(model) + 2 else nrow(model$draws)
  model$draws[seq_len(kept), draws, drop = FALSE]
}

# The `map` and `shift` that take the sampler's plain coefficients to the data's units, or to
# standardized ones.
coefficient_units <- function(model, standardized) {
  map <- coefficient_map(plain_design(model$design), standardized)
  parts <- predictor_parts(model)
  names <- paste0(rep(parts, each = nrow(map)), rownames(map))
  map <- diag(length(parts)) %x% map * if (standardized) 1 else model$scale
  rownames(map) <- names
  list(map = map, shift = replace(numeric(nrow(map)), 1, if (standardized) 0 else model$centre))
}

outcome_model <- function(fit) {
  fit$models[[length(fit$models)]]
}
