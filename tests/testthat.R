library(testthat)
library(throughline)

test_check("throughline")
