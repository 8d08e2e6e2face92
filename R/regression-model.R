# One regression of the chain: from its formula to its posterior draws.
#
# response       its variable, which the core sees less `centre` and over `scale`
# formula        for printing; the `design` is what counts
# family         from `new_family()`
# aliased        the terms that were left out as redundant
# typical        the intercepts and scales of the model without predictors
# groups         the cross products of the columns and the response: in all rows, or in each arm
# least_squares  of a Gaussian model: the `coefficients`, and the residual `sd` in each group
# draws          a column for each draw: coefficients as the design scales them, then the scales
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
  if (family$name == "gaussian") {
    unexplained <- if (is.null(offset)) codes else codes - offset
    model[c("centre", "scale")] <- list(mean(unexplained), stats::sd(unexplained))
    check_residual_variation(model, model$scale > 0)
  }
  if (family$name != "gaussian" && any(abs(offset %||% 0) > 50)) {
    stop_formula("The offset for {.var {model$response}} exceeds 50. It should be a log.")
  }
  model <- without_aliased(model, frame)
  exposure <- if (is.null(offset) || family$name == "gaussian") 1 else mean(exp(offset))
  model$typical <- family_traits(model)$typical(core_response(model, frame, data), exposure)
  if (family$name == "gaussian") {
    model$least_squares <- least_squares(model)
  }
  model
}

core_response <- function(model, frame, data) {
  column <- data[[model$response]]
  codes <- response_codes(model, frame$sample, column)
  flag <- if (inherits(column, "Surv")) {
    unclass(column)[, "status"]
  } else if (isTRUE(model$family$by_arm)) {
    as.double(data[[frame$variables$exposure]] == frame$contrast$exposed)
  }
  list(response = (codes - model$centre) / model$scale, flag = flag)
}

# The rows of `data` as the core reads them, with the response if `data` has it.
core_design <- function(model, frame, data) {
  values <- factor_values(model$design, data)
  offset <- offset_values(model$design, values)
  factors <- Map(
    function(factor, values) list(values = values, centre = factor$centre, scale = factor$scale),
    model$design$factors, values
  )
  c(
    list(
      rows = nrow(data), factors = factors, columns = zero_based(model$design$columns),
      offset = if (!is.null(offset)) offset / model$scale
    ),
    core_response(model, frame, data)
  )
}

with_cross_products <- function(model, frame) {
  design <- core_design(model, frame, frame$sample$data)
  by_arm <- isTRUE(model$family$by_arm)
  design$flag <- if (by_arm) design$flag
  groups <- run_core("cross_products", list(design = design, groups = if (by_arm) 0:1 else 0))
  replace(model, "groups", list(groups))
}

without_aliased <- function(model, frame) {
  model <- with_cross_products(model, frame)
  causes <- c(frame$variables$exposure, frame$variables$mediators)
  uses <- column_uses(model$design)
  # Covariates come first, so that a cause that they determine is the one found out.
  is_causal <- vapply(uses, function(names) any(names %in% causes), NA)
  order <- order(is_causal, lengths(model$design$columns))
  decomposition <- qr(cross_product_root(model)[, order, drop = FALSE], tol = 1e-5)
  dropped <- order[decomposition$pivot[-seq_len(decomposition$rank)]]
  if (length(dropped) == 0) {
    return(model)
  }
  check_identified(model, uses, dropped, causes, nrow(frame$sample$data))
  model$aliased <- uses[dropped]
  model$design <- drop_columns(model$design, dropped, frame$sample$data)
  with_cross_products(model, frame)
}

# A small matrix with the same cross products as the columns and the response, so that it can
# stand in for them in least squares.
cross_product_root <- function(model) {
  products <- Reduce(`+`, model$groups)
  norms <- sqrt(diag(products))
  inverse <- ifelse(norms > 0, 1 / norms, 0)
  parts <- eigen(products * outer(inverse, inverse), symmetric = TRUE)
  sqrt(pmax(parts$values, 0)) * t(parts$vectors * norms)
}

least_squares <- function(model) {
  root <- cross_product_root(model)
  coefficients <- qr.solve(root[, -ncol(root), drop = FALSE], root[, ncol(root)], tol = 0)
  contrast <- c(coefficients, -1)
  variances <- vapply(model$groups, \(group) sum(contrast * group %*% contrast) / group[1, 1], 0)
  check_residual_variation(model, max(variances) > 1e-12)
  if (min(variances) <= 1e-12) {
    stop_input(c(
      "{.var {model$response}} has no variation of its own under one value of the exposure, so it
       cannot have a variance for each.",
      i = "Use one variance, with {.code prior = priors(correlation = c(0, 1))}."
    ))
  }
  list(coefficients = coefficients, sd = sqrt(variances))
}

# `stream` keeps the models' random numbers apart.
sample_model <- function(model, stream, frame, cores) {
  sampler <- frame$sampler
  input <- list(
    prior = core_prior(model, frame), sampler = sampler, stream = paste("model", stream),
    family = model$family
  )
  if (model$family$name == "gaussian") {
    weight <- !sampler$prior_only
    input$groups <- lapply(model$groups, function(group) list(cross_products = weight * group))
    input$start <- c(model$least_squares$coefficients, max(model$least_squares$sd))
    task <- "sample_gaussian"
  } else {
    input$design <- if (sampler$prior_only) {
      list(rows = 0, factors = list(), columns = zero_based(model$design$columns))
    } else {
      core_design(model, frame, frame$sample$data)
    }
    parts <- seq_along(predictor_parts(model))
    slopes <- matrix(0, length(model$design$columns) - 1, length(parts))
    input$start <- c(rbind(model$typical[parts], slopes), log(model$typical[-parts]))
    task <- "sample_glm"
  }
  label <- paste("Sampling model", stream)
  posterior <- run_core(task, input, sampler$seed, cores, label)
  if (!all(is.finite(posterior$draws))) {
    stop_core_failure("numerical", paste("some draws for", model$response, "are not finite"))
  }
  replace(model, names(posterior), posterior)
}

predictor_parts <- function(model) {
  family_traits(model)$parts %||% ""
}

n_coefficients <- function(model) {
  length(model$design$columns) * length(predictor_parts(model))
}

# The draws as the core's families read them, without the random effects' own parameters.
core_draws <- function(model, draws) {
  kept <- if (isTRUE(model$family$by_arm)) n_coefficients(model) + 2 else nrow(model$draws)
  model$draws[seq_len(kept), draws, drop = FALSE]
}

# The `map` and `shift` that take the sampler's coefficients to the data's units, or to
# standardized ones.
coefficient_units <- function(model, standardized) {
  map <- coefficient_map(model$design, standardized)
  parts <- predictor_parts(model)
  names <- paste0(rep(parts, each = nrow(map)), rownames(map))
  map <- diag(length(parts)) %x% map * if (standardized) 1 else model$scale
  rownames(map) <- names
  list(map = map, shift = replace(numeric(nrow(map)), 1, if (standardized) 0 else model$centre))
}
