# Odd data frames, formulas and DAGs, drawn at random. Whatever comes in, a call returns finite
# results or an error of ours. THROUGHLINE_CASES sets how many are tried on each fit.

pick <- function(...) {
  choices <- list(...)
  choices[[sample.int(length(choices), 1)]]
}

odd_binary <- function(n) {
  values <- pick(0:1, c(1, 2), c(FALSE, TRUE), c("No", "Yes"), factor(c("u", "v")), c(-1e9, 1e-9))
  values[1 + stats::rbinom(n, 1, pick(0.5, 0.5, 0.3, 0.05))]
}

odd_numbers <- function(n) {
  values <- pick(
    stats::rnorm(n), stats::rcauchy(n), stats::rlnorm(n, sdlog = 4), stats::rpois(n, 2),
    seq_len(n), c(1e8, stats::runif(n - 1)), c(1, 2, numeric(n - 2)), round(stats::runif(n), 1)
  )
  values * pick(1, 1, 1, -1, 1e-30, 1e30) + pick(0, 0, 0, 1e9)
}

odd_column <- function(n) {
  pick(
    odd_numbers(n), odd_numbers(n), odd_numbers(n), odd_binary(n), odd_binary(n),
    ordered(sample(4, n, replace = TRUE, prob = c(20, 10, 5, 1))),
    sample(c("a", "b c", "{d}", "%s"), n, replace = TRUE), as.Date("2020-01-01") + sample(n)
  )
}

spoil <- function(data) {
  n <- nrow(data)
  column <- data[[sample.int(5, 1)]]
  data[[sample.int(5, 1)]] <- pick(
    replace(column, sample(n, n %/% 3), NA), column, rep(column[1], n), as.character(column),
    factor(column), I(as.list(column)), c(Inf, stats::rnorm(n - 1)), matrix(stats::rnorm(n))
  )
  data
}

odd_formula <- function(names) {
  symbols <- lapply(names, as.name)
  term <- function() {
    a <- symbols[[sample(c(1, 2, 2, 4, 5), 1)]]
    b <- symbols[[sample.int(5, 1, prob = c(5, 5, 1, 5, 5))]]
    pick(
      a, a, bquote(.(a) * .(b)), bquote(.(a):.(b)), bquote(I(.(a)^2)), bquote(log(.(a))),
      bquote(poly(.(a), 2)), bquote(splines::ns(.(a), 3)), bquote(factor(.(a))),
      bquote(offset(.(a))), bquote(scale(.(a))), bquote(I(.(a) > 0)), bquote((1 | .(a))), 0
    )
  }
  terms <- c(symbols[1:2][stats::runif(2) < 0.8], list(term()), if (stats::runif(1) < 0.4) term())
  response <- symbols[[sample(2:3, 1, prob = c(1, 5))]]
  eval(call("~", response, Reduce(function(a, b) call("+", a, b), terms)), globalenv())
}

odd_dag <- function(names) {
  nodes <- encodeString(c(sample(c("u", names[4:5])), names[1:3]), quote = "\"")
  edges <- utils::combn(nodes, 2)
  edges <- edges[, stats::runif(ncol(edges)) < pick(0.3, 0.6), drop = FALSE]
  arrows <- sample(c("->", "<-", "<->", "--"), ncol(edges), replace = TRUE, prob = c(60, 2, 2, 1))
  lines <- c(pick("u [latent]", ""), paste(edges[1, ], arrows, edges[2, ]))
  paste(c("dag {", lines, "}"), collapse = "\n")
}

odd_case <- function(door) {
  n <- pick(3, 6, 15, 40, 40, 120)
  names <- sample(c("t", "m", "y", "x", "ps", "a b", "50%", "{z}", "\u00e4", "if", "x.1", "TE"), 5)
  data <- list2DF(stats::setNames(list(
    pick(odd_binary(n), odd_binary(n), odd_numbers(n)), odd_column(n),
    if (door == "dag") odd_binary(n) else odd_column(n), odd_column(n), odd_column(n)
  ), names))
  is_regression <- door %in% c("ordered", "dag")
  c(
    list(
      data = if (stats::runif(1) < 0.3) spoil(data) else data,
      t = names[1], m = names[2], y = names[3], x = pick(names[4:5], names[4:5], names[4], NULL)
    ),
    if (is_regression) list(iter = 100),
    if (is_regression && stats::runif(1) < 0.4) list(formulas = list(odd_formula(names))),
    if (door == "dag" && stats::runif(1) < 0.5) {
      list(dag = odd_dag(names), effect = pick("total", "direct"))
    }
  )
}

# "fitted", "refused", or what went wrong.
try_case <- function(door, case) {
  attempt <- function(code) {
    tryCatch(overheard(code)$value, throughline_error = function(error) {
      # This class means that a bad input got past the checks and into the core.
      if (inherits(error, "throughline_error_core")) stop(conditionMessage(error))
    })
  }
  is_finite <- function(table) all(is.finite(unlist(table[c("estimate", "lower", "upper")])))
  tryCatch(
    {
      fit <- attempt(do.call(front_doors[[door]], case))
      if (!is.null(fit)) {
        stopifnot(is_finite(overheard(mediation_effects(fit, "all"))$value))
        attempt(utils::capture.output(print(fit), print(summary(fit))))
        predicted <- attempt(predict(fit, case$data[fit$sample$rows[1], ]))
        stopifnot(all(is.finite(unlist(Filter(is.numeric, as.list(predicted))))))
      }
      if (is.null(fit)) "refused" else "fitted"
    },
    error = conditionMessage, warning = conditionMessage
  )
}

for (door in names(front_doors)) {
  test_that(paste0(door, ": odd inputs give finite results or an error of ours"), {
    seeds <- seq_len(as.integer(Sys.getenv("THROUGHLINE_CASES", "25")))
    try_seed <- function(seed) withr::with_seed(seed, try_case(door, odd_case(door)))
    results <- vapply(seeds, try_seed, "")
    faults <- !results %in% c("fitted", "refused")
    expect_identical(sprintf("seed %d: %s", seeds[faults], results[faults]), character())
    expect_gt(mean(results == "fitted"), 0.1)
  })
}
