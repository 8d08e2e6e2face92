# Terms that other packages' formulas give a meaning of their own. Computed as ordinary functions,
# most would pass for covariates: `cluster(id)` is just `id`.

special_terms <- list(
  list(
    names = c(
      "cluster", "frailty", "frailty.gamma", "frailty.gaussian", "frailty.t", "re", "gr", "mm",
      "random", "Error"
    ),
    meaning = "asks for rows that depend on each other, and the models take them as independent",
    advice = "For a few large clusters, adjust for the cluster as a factor."
  ),
  list(
    names = c("strata", "strat"),
    meaning = "asks for a baseline for each stratum or for matched sets, which no model here has",
    advice = "For a few large strata, adjust for the stratum as a factor."
  ),
  list(
    names = c("tt", "tvc"),
    meaning = "asks for an effect that changes over time, which no model here has",
    advice = "Enter the variable itself."
  ),
  list(
    names = c("s", "te", "ti", "t2", "pspline", "lo", "pb", "gp", "sos", "ridge"),
    meaning = "asks for a penalised term, which a formula cannot hold here",
    advice = "For a curve, write a spline such as `splines::ns(x, 4)`."
  ),
  list(
    names = c("mo", "cs", "me", "mi"),
    meaning = "is a special term of brms, which no model here has",
    advice = "Enter the variable itself."
  ),
  list(
    names = "weights", meaning = "asks for weights, and the models count each row once",
    advice = "Leave it out."
  )
)

# The formula with `stats::offset()` and `base::I()` as R's `terms()` knows them, and without the
# source text of any function written in it.
with_plain_terms <- function(formula) {
  plain <- function(code) {
    if (identical(code[[1]], quote(`function`))) {
      return(utils::removeSource(code))
    }
    name <- called_name(code[[1]], environment(formula))
    check_not_special(code, name)
    if (name %in% c("offset", "I")) {
      code[[1]] <- as.name(name)
    }
    for (index in which(vapply(as.list(code), is.call, NA) & seq_along(code) > 1)) {
      code[[index]] <- plain(code[[index]])
    }
    code
  }
  if (is.call(formula[[3]])) {
    formula[[3]] <- plain(formula[[3]])
  }
  formula
}

# The name that a function has in its package, under whatever name it is called; "" for the user's.
called_name <- function(head, environment) {
  if (!is.name(head)) {
    return(if (rlang::is_call(head, c("::", ":::"))) as.character(head[[3]]) else "")
  }
  name <- as.character(head)
  found <- get0(name, environment, "function")
  if (is_own_function(found)) {
    return("")
  }
  home <- if (rlang::is_closure(found)) environment(found) else emptyenv()
  is_it <- function(special) identical(get0(special, home, inherits = FALSE), found)
  aliases <- if (!identical(home, emptyenv()) && !is_it(name)) {
    Filter(is_it, c("offset", unlist(lapply(special_terms, `[[`, "names"))))
  }
  c(aliases, name)[1]
}

check_not_special <- function(code, name) {
  if (name == "C") {
    stop_formula(c(
      "{.code {deparse1(code)}} sets contrasts with {.fn C}, which is not supported.",
      i = coding_advice
    ))
  }
  for (special in special_terms) {
    if (name %in% special$names) {
      stop_formula(c("{.code {deparse1(code)}} {special$meaning}.", i = "{special$advice}"))
    }
  }
}
