# A fit is a list of one or more completed fits: one for each imputation of its data. They are
# pooled here and nowhere else.

completed_fits <- function(fit) {
  fit[["imputations"]] %||% list(fit)
}

n_completed <- function(fit) {
  length(completed_fits(fit))
}

# For what they all share: the kind of model, its terms, the diagram and the sampler's settings.
any_completed <- function(fit) {
  completed_fits(fit)[[1]]
}

fitted_by <- function(fit, class) {
  inherits(any_completed(fit), class)
}

# The fit that results from changing each completed fit.
map_completed <- function(fit, change) {
  fits <- lapply(completed_fits(fit), change)
  if (length(fits) == 1) fits[[1]] else with_completed(fit, fits)
}

# A pooled fit, with the draws of these `fits` one after another.
with_completed <- function(fit, fits) {
  fit$imputations <- fits
  for (name in c("means", "population_means")) {
    fit[[name]] <- pool_draws(fit, function(single) single[[name]])
  }
  if (!is.null(fit[["cross_world"]])) {
    fit$cross_world$correlation <- unlist(lapply(fits, \(single) single$cross_world$correlation))
  }
  fit$outcome_scale <- fits[[1]][["outcome_scale"]]
  fit
}

# `draws_of(single)` gives a matrix of draws, or a list of them. Each is stacked over the completed
# fits. A term that is aliased in some of them has no pooled draws.
pool_draws <- function(fit, draws_of) {
  stack_draws(lapply(completed_fits(fit), draws_of), draws_binder(fit))
}

# A fit of format 1 keeps the draws that it was saved with.
draws_binder <- function(fit) {
  if (isTRUE(fit[["is_widened"]])) bind_widened else rbind
}

stack_draws <- function(each, bind = rbind) {
  if (length(each) == 1) {
    return(each[[1]])
  }
  if (rlang::is_bare_list(each[[1]])) {
    return(do.call(Map, c(function(...) stack_draws(list(...), bind), each)))
  }
  names <- lapply(each, colnames)
  if (length(unique(names)) > 1) {
    each <- lapply(each, function(own) own[, Reduce(intersect, names), drop = FALSE])
  }
  do.call(bind, each)
}

# Stacked, the draws of m imputations have the variance W + (1 - 1/m) B. They are moved apart until
# it is Rubin's W + (1 + 1/m) B. A risk or a scale goes at most halfway to its bound.
bind_widened <- function(...) {
  each <- list(...)
  draws <- rbind(...)
  means <- do.call(rbind, lapply(each, colMeans))
  stretch <- sqrt((length(each) + 1) / (length(each) - 1)) - 1
  owner <- rep(seq_along(each), vapply(each, nrow, 0))
  for (column in which(is.finite(colSums(means)))) {
    own <- draws[, column]
    moves <- stretch * (means[owner, column] - mean(means[, column]))
    if (min(own) >= 0) {
      moves <- pmin(pmax(moves, -own / 2), if (max(own) <= 1) (1 - own) / 2 else Inf)
    }
    draws[, column] <- own + moves
  }
  draws
}

# Stacks `of_one(single, draws, seed)` over the completed fits that hold these `draws` of the whole.
in_each_draw <- function(fit, draws, seed, of_one) {
  each <- nrow(any_completed(fit)$means)
  owner <- (draws - 1) %/% each
  stack_draws(lapply(unique(owner), function(index) {
    own <- (draws[owner == index] - 1) %% each + 1
    of_one(completed_fits(fit)[[index + 1]], own, as.double(seed) + index)
  }))
}

# The analysed rows in which none of the `columns` was imputed, as far as the imputations show.
unimputed_rows <- function(fit, columns) {
  differs <- logical(length(fit$sample$rows))
  for (single in completed_fits(fit)[-1]) {
    for (name in columns) {
      same <- unclass(single$sample$data[[name]]) == unclass(fit$sample$data[[name]])
      differs <- differs | rowSums(!as.matrix(same)) > 0
    }
  }
  if (all(differs)) {
    stop_input("{.var {columns}} {?is/are} imputed in every row, so nothing can be checked.")
  }
  which(!differs)
}

# Pools data frames of people's estimates and limits, whose draws were not kept. Each side of an
# interval grows by the variance between imputations, but a mixture's limit lies among theirs.
pool_limits <- function(frames, prob) {
  pooled <- frames[[1]]
  if (length(frames) == 1) {
    return(pooled)
  }
  across <- function(column) do.call(cbind, lapply(frames, `[[`, column))
  has_limits <- names(pooled) == "estimate" | paste0(names(pooled), ".l") %in% names(pooled)
  for (name in names(pooled)[has_limits]) {
    each <- across(name)
    pooled[[name]] <- rowMeans(each)
    between <- rowSums((each - pooled[[name]])^2) / (length(frames) - 1) * (1 + 1 / length(frames))
    reach <- function(limit) {
      sqrt(rowMeans((across(limit) - each)^2) + stats::qnorm((1 + prob) / 2)^2 * between)
    }
    extreme <- function(pick, limit) do.call(pick, lapply(frames, `[[`, limit))
    limits <- if (name == "estimate") c("lower", "upper") else paste0(name, c(".l", ".u"))
    pooled[[limits[1]]] <- pmax(pooled[[name]] - reach(limits[1]), extreme(pmin, limits[1]))
    pooled[[limits[2]]] <- pmin(pooled[[name]] + reach(limits[2]), extreme(pmax, limits[2]))
    if (name == "estimate") {
      pooled$sd <- sqrt(rowMeans(across("sd")^2) + between)
    }
  }
  pooled
}

# The first completed fit's sentences. Any that the others do not share says so.
pool_sentences <- function(fit, sentences_of) {
  each <- lapply(completed_fits(fit), sentences_of)
  is_shared <- each[[1]] %in% Reduce(intersect, each)
  ifelse(is_shared, each[[1]], sub("[.]$", " (in the first imputation).", each[[1]]))
}
