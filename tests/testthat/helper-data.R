# Skips where the real data are absent, unless THROUGHLINE_DATA promises them.
real_data <- function(name) {
  tryCatch(example_data(name), throughline_error_data = function(error) {
    if (nzchar(Sys.getenv("THROUGHLINE_DATA"))) stop(error)
    testthat::skip(paste("the", name, "data are not available"))
  })
}
