# The diagram of CLRtools' GLOW500 analysis.
glow_dag <- "dag {
  age -> { weight height smoke priorfrac premeno raterisk }
  height -> { weight bmi }
  weight -> bmi -> armassist
  { bmi priorfrac premeno smoke momfrac armassist raterisk } -> fracture
}"

# Variables a, b, ... in causal order, some latent, and sometimes a two-headed arrow.
random_dag <- function(size, density = 0.4, n_latent = 1, two_headed = TRUE) {
  names <- letters[seq_len(size)]
  pairs <- utils::combn(names, 2)
  linked <- pairs[, stats::runif(ncol(pairs)) < density, drop = FALSE]
  ends <- sort(sample(names, 2))
  paste(c(
    "dag {", names, sprintf("%s [latent]", sample(setdiff(names, ends), n_latent)),
    sprintf(
      "%s [%s]", ends, c("exposure", "outcome")
    ), sprintf("%s -> %s", linked[1, ], linked[2, ]),
    if (two_headed && stats::runif(1) < 0.3) paste(sample(names, 2), collapse = " <-> "), "}"
  ), collapse = "\n")
}

one_line <- function(condition) {
  gsub("\\s+", " ", cli::ansi_strip(conditionMessage(condition)))
}

expect_dag_error <- function(code, text) {
  error <- testthat::expect_error(code, class = "throughline_error")
  testthat::expect_match(one_line(error), text, fixed = TRUE)
}
