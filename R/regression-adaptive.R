# The curves and products that a default model adds to its plain terms. The core chooses them and
# their priors; here they become further columns of the design. The model keeps them as `shrunk`:
#
# columns   those that are shrunk: the added ones, and plain products of exposure and mediator
# mean, sd  linear predictors x columns: the normal prior that stands for each one's mixture
# clarity   how strongly the data ask for each, or zero unless they clearly do
# start     the peak of the posterior

is_adaptive <- function(fit) {
  identical(fit[["model"]], "adaptive")
}

adapting_models <- function(fit) {
  Filter(function(model) isTRUE(model$adapts), fit$models)
}

with_shrunk_terms <- function(model, frame, cores) {
  model <- without_shrunk_terms(model)
  model$design <- with_remainders(model$design, frame)
  variables <- bending_variables(model, frame)
  model$shrunk <- list(columns = shrinkable_interactions(model, frame, variables))
  input <- list(
    design = core_design(model, frame, frame$sample$data),
    family = replace(model$family, "by_arm", FALSE),
    prior = core_prior(model, frame), start = plain_start(model), variables = variables,
    adds_interactions = !isTRUE(model$shows_interactions),
    latent_sd = family_traits(model)$latent_sd %||% 1, width = frame$prior$width %||% 1
  )
  chosen <- run_core("choose_terms", input, cores = cores, label = "Choosing terms")
  terms <- chosen$terms[order(vapply(chosen$terms, `[[`, 0, "column"))]
  field <- function(name) as.double(unlist(lapply(terms, `[[`, name)))
  parts <- length(predictor_parts(model))
  model$shrunk <- list(
    columns = field("column") + 1, mean = matrix(field("mean"), parts),
    sd = matrix(field("sd"), parts), clarity = field("clarity"), start = chosen$start
  )
  added <- terms[model$shrunk$columns > length(model$design$columns)]
  lines <- vapply(variables, `[[`, 0, "factor") + 1
  parts <- lapply(added, \(term) list(factors = lines[term$variables + 1], curves = term$curves))
  model$design <- add_columns(model$design, parts, lines, chosen$curves)
  model
}

without_shrunk_terms <- function(model) {
  model$shrunk <- NULL
  replace(model, "design", list(plain_design(model$design)))
}

# The days between two dates may bend or moderate as they would if they were a column. So what its
# neighbours leave of a nearly determined covariate becomes a factor.
with_remainders <- function(design, frame) {
  lines <- design$factors[unlist(design$columns[lengths(design$columns) == 1])]
  pieces <- design$pieces[vapply(Filter(Negate(is_categorical), lines), `[[`, "", "piece")]
  names <- vapply(Filter(function(piece) is.name(piece$expression), pieces), `[[`, "", "uses")
  names <- intersect(names, frame$variables$covariates)
  if (length(names) < 2) {
    return(design)
  }
  values <- as.matrix(spread_rows(frame$sample$data[names], 2000))
  weights <- near_dependencies(values)
  for (own in split(weights, col(weights))) {
    terms <- Map(function(weight, name) call("*", weight, as.name(name)), own, names)[own != 0]
    key <- paste("remainder of", deparse1(names[own != 0]))
    design$pieces[[key]] <- list(
      expression = Reduce(function(sum, term) call("+", sum, term), terms), uses = names[own != 0],
      width = 1, label = key
    )
    left <- drop(values %*% own)
    design$factors[[key]] <- list(
      key = key, piece = key, column = 1, centre = mean(left), scale = stats::sd(left),
      origin = mean(left), is_added = TRUE
    )
  }
  design
}

# Those remainders, and the factors that are columns by themselves, the strongest first.
bending_variables <- function(model, frame) {
  design <- model$design
  columns <- which(lengths(design$columns) == 1)
  columns <- columns[order(-abs(model$least_squares$coefficients[columns]))]
  remainders <- which(vapply(design$factors, function(factor) isTRUE(factor$is_added), NA))
  factors <- unname(c(remainders, unlist(design$columns[columns])))
  uses <- column_uses(design, as.list(factors))
  owners <- vapply(uses, paste, "", collapse = "\n")
  Map(function(index, uses, owner) {
    role <- if (any(uses %in% frame$variables$mediators)) {
      "mediator"
    } else if (frame$variables$exposure %in% uses) {
      "exposure"
    } else {
      "covariate"
    }
    may_bend <- !is_categorical(design$factors[[index]]) && sum(owners == owner) == 1
    list(factor = index - 1, role = role, owner = match(owner, owners), may_bend = may_bend)
  }, factors, uses, owners)
}

# The default formula's products of exposure and mediator, unless the user gave them a prior.
shrinkable_interactions <- function(model, frame, variables) {
  if (!isTRUE(model$shows_interactions)) {
    return(integer())
  }
  factors_of <- function(role) {
    own <- Filter(function(variable) variable$role == role, variables)
    vapply(own, `[[`, 0, "factor") + 1
  }
  exposure <- factors_of("exposure")
  mediators <- factors_of("mediator")
  is_product <- vapply(model$design$columns, function(column) {
    length(column) == 2 && any(column %in% exposure) && any(column %in% mediators)
  }, NA, USE.NAMES = FALSE)
  is_default <- model_priors(model, frame$prior)$is_default[seq_len(n_coefficients(model))]
  which(is_product & rowSums(matrix(!is_default, length(is_product))) == 0)
}

# The terms that the data clearly ask for, the clearest first and named in words. Each has its
# `variables`, and those of them that are `curved`.
clear_terms <- function(model) {
  design <- model$design
  clarity <- model$shrunk$clarity %||% numeric()
  clear <- model$shrunk$columns[order(-clarity)[seq_len(sum(clarity > 0))]]
  is_curved <- vapply(design$factors, function(factor) !is.null(factor$curve), NA)
  terms <- lapply(design$columns[clear], function(column) {
    column_uses(design, list(variables = column, curved = column[is_curved[column]]))
  })
  names(terms) <- vapply(terms, term_words, "")
  terms[!duplicated(names(terms))]
}

term_words <- function(term) {
  curved <- if (length(term$curved) > 0) paste("a curve in", and_list(term$curved))
  parts <- c(setdiff(term$variables, term$curved), curved)
  if (length(parts) == 1) parts else paste("the product of", and_list(parts))
}
