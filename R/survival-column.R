# A censored time, as the sample holds it.

is_survival <- function(column) inherits(column, "Surv")

survival_times <- function(column) unclass(column)[, "time"]

survival_events <- function(column) unclass(column)[, "status"]

# Built by hand so that a fit read back from a file does not need the survival package loaded.
new_survival <- function(values) {
  values <- matrix(as.double(values), ncol = 2, dimnames = list(NULL, c("time", "status")))
  structure(values, type = "right", class = "Surv")
}
