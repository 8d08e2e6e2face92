# Real cohorts as populations. Samples are drawn with replacement, and the truth is what the same
# analysis gives on the whole cohort.

cohort_study <- function(n, cohort) {
  list(n = n, cohort = na.omit(cohort), mediators = list(m = NULL), dag = FALSE)
}

cohorts <- list(
  cohort.flchain = cohort_study(600, with(survival::flchain, {
    data.frame(age, sex, a = as.numeric(creatinine > 1.5), m = kappa, y = lambda)
  })),
  cohort.flchain_death = cohort_study(800, with(survival::flchain, {
    data.frame(age, a = as.numeric(sex == "M"), m = creatinine, y = death)
  })),
  cohort.rotterdam = cohort_study(500, with(survival::rotterdam, {
    data.frame(age, meno, a = as.numeric(size != "<=20"), m = nodes, y = recur)
  }))
)

resample <- function(study) {
  study$cohort[sample.int(nrow(study$cohort), study$n, replace = TRUE), ]
}

cohort_values <- function(study, ...) {
  colMeans(fitted_limits(study, study$cohort, ...))
}
