# From the user's `priors()` to the prior of each parameter of a model.

default_coefficient_sd <- 2.5
default_correlation <- c(0, 1)
shrinking_prior <- "zero, or a mixture of normals"

# For each coefficient and then for the scales: the user's distribution, or `NULL`.
given_priors <- function(model, prior) {
  parts <- predictor_parts(model)
  count <- length(model$design$columns)
  given <- rep(c(list(prior$intercept), rep(list(prior$coefficients), count - 1)), length(parts))
  given <- c(given, list(if (is_gaussian(model)) prior$sigma))
  own <- prior$terms[[model$response]]
  entries <- c(Filter(is_distribution, prior$terms), if (!is_distribution(own)) own)
  for (index in seq_along(entries)) {
    given[matching_terms(model, names(entries)[index], entries[[index]])] <- entries[index]
  }
  given
}

# Backticks and the order within an interaction do not matter.
matching_terms <- function(model, term, distribution) {
  if (is_distribution(distribution, scale_distributions)) {
    has_it <- term == "sigma" && !is.null(family_traits(model)$scale)
    return(if (has_it) n_coefficients(model) + 1)
  }
  tidy <- function(text) {
    parts <- strsplit(gsub("[` ]", "", text), ":", fixed = TRUE)
    vapply(parts, function(part) paste(sort(part), collapse = ":"), "")
  }
  columns <- names(model$design$columns)
  parts <- rep(predictor_parts(model), each = length(columns))
  bare <- substring(term, nchar(parts) * startsWith(term, parts) + 1)
  which(tidy(bare) == tidy(columns) | tidy(bare) == tidy(model$design$terms))
}

# A prior that reaches no parameter is a slip that would otherwise pass unseen.
check_priors_used <- function(prior, models) {
  check <- function(term, distribution, among) {
    if (length(unlist(lapply(among, matching_terms, term, distribution))) == 0) {
      stop_usage(c(
        "There is a prior for {.var {term}}, but no such term of {.or {.var {names(among)}}} that
         could have it.",
        i = "The terms are {.var {unique(unlist(lapply(among, \\(m) names(m$design$columns))))}}."
      ))
    }
  }
  for (name in names(prior$terms)) {
    entry <- prior$terms[[name]]
    if (is_distribution(entry)) {
      check(name, entry, models)
    } else {
      check_choice(name, "the name of a list in terms", names(models))
      Map(check, names(entry), entry, list(models[name]))
    }
  }
}

# The `distributions` of a model's coefficients, its `scale` and its `random_effects`, and whether
# each `is_default`. The defaults are in the sampler's units.
model_priors <- function(model, prior) {
  given <- c(given_priors(model, prior), list(prior$random_effects))
  parts <- seq_along(predictor_parts(model))
  locations <- rbind(model$typical[parts], matrix(0, length(model$design$columns) - 1, max(parts)))
  # The random effects and the error share the smaller arm's variance, which the prior then leaves
  # to the data.
  sd <- if (isTRUE(model$family$by_arm)) min(model$least_squares$sd) else 1
  defaults <- c(
    lapply(locations, prior_normal, default_coefficient_sd),
    list(prior_exponential((family_traits(model)$prior_rate %||% 1) / sd)),
    list(new_distribution("inverse_wishart", df = 3, scale = c(1, 0, 0, 1) * sd^2))
  )
  names(defaults) <- c(rep("coefficient", length(locations)), "scale", "random_effects")
  used <- c(
    rep(TRUE, length(locations)), length(model$typical) > max(parts), isTRUE(model$family$by_arm)
  )
  is_default <- vapply(given, is.null, NA)
  list(
    distributions = replace(defaults, !is_default, given[!is_default]),
    is_default = stats::setNames(is_default, names(defaults)), used = used
  )
}

# The priors as the core reads them: in the sampler's units, whatever units they were given in.
core_prior <- function(model, frame) {
  plain <- replace(model, "design", list(plain_design(model$design)))
  priors <- model_priors(plain, frame$prior)
  own <- plain_coefficient_prior(plain, priors, frame)
  size <- n_coefficients(model)
  prior <- list(map = matrix(0, size, size), location = numeric(size), df = rep(Inf, size))
  rows <- coefficient_rows(model)
  prior$map[rows, rows] <- own$map
  prior$location[rows] <- own$location
  prior$df[rows] <- own$df
  # Until the shrunk terms have their priors, these are flat.
  shrunk <- coefficient_rows(model, model$shrunk$columns)
  sd <- c(t(model$shrunk$sd %||% Inf))
  prior$map[shrunk, ] <- 0
  prior$map[cbind(shrunk, shrunk)] <- 1 / sd
  prior$location[shrunk] <- c(t(model$shrunk$mean %||% 0)) / sd
  in_core_units <- function(name) {
    unit <- if (priors$is_default[[name]] || frame$standardize) 1 else model$scale
    distribution <- priors$distributions[[name]]
    if (distribution$name == "exponential") {
      list(rate = distribution$rate * unit)
    } else {
      replace(distribution, "scale", list(distribution$scale / unit^2))
    }
  }
  c(prior, list(
    shrunk = shrunk - 1, scale = in_core_units("scale"),
    random_effects = if (isTRUE(model$family$by_arm)) {
      wishart_for_contrast(in_core_units("random_effects"), frame)
    }
  ))
}

plain_coefficient_prior <- function(model, priors, frame) {
  coefficients <- seq_len(n_coefficients(model))
  field <- function(name) vapply(priors$distributions[coefficients], `[[`, 0, name)
  if (frame$sampler$prior_only && any(field("scale") == Inf)) {
    stop_usage("A flat prior has no draws of its own.")
  }
  given <- which(!priors$is_default[coefficients])
  width <- length(model$design$columns)
  recoding <- default_recoding(model, frame, c((given - 1) %% width + 1, model$shrunk$columns))
  map <- diag(length(predictor_parts(model))) %x% recoding
  location <- field("location")
  if (length(given) > 0) {
    units <- coefficient_units(model, frame$standardize)
    map[given, ] <- units$map[given, ]
    location[given] <- location[given] - units$shift[given]
  }
  # `sensitivity()` widens the slopes' priors.
  scale <- field("scale") * (frame$prior$width %||% 1)^((coefficients - 1) %% width > 0)
  list(map = map / scale, location = location / scale, df = field("df"))
}

# A number's default prior is for what the earlier columns leave of it. Priors on the columns
# themselves would pull a small difference between two of them to zero, and undo its adjustment.
# The columns in `apart` have priors of their own.
default_recoding <- function(model, frame, apart) {
  design <- model$design
  are_categories <- vapply(design$factors, is_categorical, NA)
  is_whole <- vapply(design$columns, function(column) all(are_categories[column]), NA)
  codings <- ifelse(design$uncentred, "unit remainder", ifelse(is_whole, "whole", "remainder"))
  codings[seq_along(codings) %in% apart] <- "whole"
  input <- list(
    products = Reduce(`+`, model$groups), order = column_order(design, frame$variables) - 1,
    columns = lapply(unname(codings), function(coding) list(coding = coding))
  )
  run_core("recoding", input)
}

# The random slope is for the exposure's second value, whichever way round the contrast is.
wishart_for_contrast <- function(effects, frame) {
  exposure <- frame$variables$exposure
  exposed <- exposure_arms(frame$contrast, frame$sample$data[[exposure]][1])$exposed
  if (as_codes(frame$sample, exposure, exposed) == 0) {
    swap <- rbind(c(1, 1), c(0, -1))
    effects$scale <- as.vector(swap %*% matrix(effects$scale, 2) %*% t(swap))
  }
  effects
}

#' The priors of a regression fit
#'
#' @param object A fit of [bayes_med_ordered()] or [dag_bayes_logit()].
#' @param ... Not used.
#' @return A data frame with a row for each parameter: its `model`, `term` and `prior`, and the
#'   `units` of that prior. These are `"data"`; `"standardized"`, which is per SD of each
#'   continuous variable; or, for the defaults, `"centred"`, where two-valued predictors are centred
#'   too. A normal prior shows its mean and SD.
#' @family model checks
#' @examples
#' fit <- bayes_med_ordered(dental_simulated, "ses", "ohi", "dmftd", iter = 1000, seed = 1)
#' prior_summary(fit)
#' @export
prior_summary.throughline_regression <- function(object, ...) {
  check_dots_empty(...)
  object <- open_fit(object)
  tables <- lapply(object$models, function(model) {
    shrunk <- model$shrunk$columns
    model <- replace(model, "design", list(plain_design(model$design)))
    priors <- model_priors(model, object$prior)
    terms <- rownames(coefficient_units(model, TRUE)$map)
    table <- data.frame(
      model = model$response,
      term = c(terms, family_traits(model)$scale %||% "", "random effects"),
      prior = vapply(priors$distributions, format, "", USE.NAMES = FALSE),
      units = ifelse(
        unname(priors$is_default), "centred", if (object$standardize) "standardized" else "data"
      )
    )
    plain <- shrunk[shrunk <= length(model$design$columns)]
    table$prior[coefficient_rows(model, plain)] <- shrinking_prior
    added <- c(model$response, "curves and products", shrinking_prior, "centred")
    rbind(table[priors$used, ], if (!is.null(shrunk)) added)
  })
  if (length(object$models) == 3 && !isTRUE(object$models[[1]]$family$by_arm)) {
    limits <- object$prior$correlation %||% default_correlation
    tables$link <- data.frame(
      model = names(object$models)[1], term = "cross-world correlation",
      prior = sprintf(c("fixed at %s", "uniform(%s)")[length(limits)], toString(limits)), units = ""
    )
  }
  do.call(rbind, c(unname(tables), make.row.names = FALSE))
}
