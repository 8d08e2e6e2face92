# R with everything that the package, its tests and its benchmarks use.
# tools/environment.sh builds it on a machine that has no R.
name: throughline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.5
  - pandoc
  - qpdf
  - xz
  # Imports and Suggests
  - r-bayesplot
  - r-callr
  - r-cli
  - r-coda
  - r-dagitty
  - r-data.table
  - r-future
  - r-future.apply
  - r-generics
  - r-ggplot2
  - r-haven
  - r-knitr
  - r-loo
  - r-mass
  - r-mediation
  - r-mice
  - r-patchwork
  - r-posterior
  - r-readr
  - r-rlang
  - r-rmarkdown
  - r-rpart
  - r-rstanarm
  - r-rstantools
  - r-survival
  - r-testthat
  - r-withr
  # Development
  - r-jsonlite
  - r-lintr
  - r-pkgdown
  - r-roxygen2
  # Peers in the benchmarks
  - r-dbarts
  - r-mcmcpack
