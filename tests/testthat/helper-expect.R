# An error of ours whose message matches, wherever its lines were wrapped.
expect_refused <- function(code, pattern) {
  error <- testthat::expect_error(code, class = "throughline_error")
  testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), pattern)
}
