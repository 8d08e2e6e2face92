# Installs the packages that the given fields of DESCRIPTION list and that R does not have.

fields <- read.dcf("DESCRIPTION", commandArgs(trailingOnly = TRUE))
wanted <- trimws(sub("\\(.*", "", unlist(strsplit(fields[!is.na(fields)], ","))))
absent <- function() wanted[lengths(lapply(wanted, find.package, quiet = TRUE)) == 0]

if (length(absent()) > 0) {
  if (getOption("repos")[["CRAN"]] == "@CRAN@") {
    utils::chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  utils::install.packages(absent())
}
if (length(absent()) > 0) {
  stop("These packages could not be installed: ", toString(absent()), call. = FALSE)
}
